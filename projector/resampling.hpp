// Drawing a bootstrap replicate of a batch's scan, written once as steps on single elements. A back end supplies
// run(size, step), which calls step(index) for each index below `size`, in any order, after the last step has ended.
#pragma once

#include <span>
#include <vector>

#include "data/physics/smoothing.hpp"
#include "data/support/counter_draws.hpp"

namespace osem {

/// One term of the scatter estimate.
struct ResampledWindow {
  std::span<const float> counts;  ///< [the window rows, these views, bins]
  Range views;
  double weight;
  std::uint16_t number;  ///< For DrawKey::window, so from 1.
};

/// Arrays are in C order, in the memory of whoever runs the steps. Rows count from the start of the whole stack.
struct Resampling {
  DrawKey key;  ///< Its seed and stream.
  Range rows;
  Index views;
  Index bins;
  std::span<const float> counts;

  /// Without windows the additive term is not drawn, and the rest is not used.
  std::vector<ResampledWindow> windows{};
  Range window_rows{};  ///< The estimate is 0 outside them.
  // As in ViewSmoothing. One weight leaves the estimate as it is.
  std::span<const double> along_row{};
  std::span<const double> across_rows{};
  std::span<const float> fixed_additive{};

  [[nodiscard]] Index sinogram() const { return views * bins; }
  /// The floats that draw_additive works in.
  [[nodiscard]] Index scratch_size() const { return windows.empty() ? 0 : 2 * window_rows.size() * sinogram(); }
};

struct DrawCounts {
  const float* means;
  float* counts;
  DrawKey key;
  Index first_element;

  OSEM_HOST_DEVICE void operator()(Index index) const {
    counts[index] = draw_poisson(means[index], key, first_element + index);
  }
};

struct ClearEstimate {
  float* estimate;

  OSEM_HOST_DEVICE void operator()(Index index) const { estimate[index] = 0; }
};

/// An index is one of the window's own, whose rows are shorter than the estimate's in a scan of several photopeaks.
struct AddWindow {
  const float* means;
  float* estimate;
  DrawKey key;
  Index first_element;
  double weight;
  Index first_bin;
  Index window_sinogram;
  Index sinogram;

  OSEM_HOST_DEVICE void operator()(Index index) const {
    estimate[index / window_sinogram * sinogram + first_bin + index % window_sinogram] +=
        static_cast<float>(weight * draw_poisson(means[index], key, first_element + index));
  }
};

struct SmoothAlongRows {
  const float* from;
  float* to;
  Index bins;
  const double* weights;
  Index taps;

  OSEM_HOST_DEVICE void operator()(Index index) const {
    const Index bin = index % bins;
    to[index] = smoothed(from + (index - bin), bin, bins, 1, weights, taps);
  }
};

/// Smooths across the rows, and adds the fixed term if there is one.
struct FinishAdditive {
  const float* estimate;
  const float* fixed;
  float* additive;
  Index sinogram;
  Index first_row;  ///< The batch's, counted from the estimate's; it may be negative.
  Index estimate_rows;
  const double* weights;
  Index taps;

  OSEM_HOST_DEVICE void operator()(Index index) const {
    const Index row = first_row + index / sinogram;
    const float scatter = row >= 0 && row < estimate_rows
                              ? smoothed(estimate + index % sinogram, row, estimate_rows, sinogram, weights, taps)
                              : 0;
    const float sum = fixed != nullptr ? fixed[index] + scatter : scatter;
    additive[index] = sum > 0 ? sum : 0;  // As in any Scan.
  }
};

/// Writes [rows, views, bins].
template <class Run>
void draw_counts(const Resampling& source, std::uint32_t replicate, float* counts, Run run) {
  const DrawKey key{source.key.seed, replicate, source.key.stream, 0};
  run(source.rows.size() * source.sinogram(),
      DrawCounts{source.counts.data(), counts, key, source.rows.begin * source.sinogram()});
}

/// Writes [rows, views, bins]. There must be windows.
template <class Run>
void draw_additive(const Resampling& source, std::uint32_t replicate, float* scratch, float* additive, Run run) {
  const Range rows = source.window_rows;
  const Index size = rows.size() * source.sinogram();
  float* const estimate = scratch;
  float* const blurred = scratch + size;
  run(size, ClearEstimate{estimate});
  for (const ResampledWindow& window : source.windows) {
    const Index sinogram = window.views.size() * source.bins;
    run(rows.size() * sinogram, AddWindow{.means = window.counts.data(),
                                          .estimate = estimate,
                                          .key{source.key.seed, replicate, source.key.stream, window.number},
                                          .first_element = rows.begin * sinogram,
                                          .weight = window.weight,
                                          .first_bin = window.views.begin * source.bins,
                                          .window_sinogram = sinogram,
                                          .sinogram = source.sinogram()});
  }
  run(size, SmoothAlongRows{estimate, blurred, source.bins, source.along_row.data(), std::ssize(source.along_row)});
  run(source.rows.size() * source.sinogram(),
      FinishAdditive{.estimate = blurred,
                     .fixed = source.fixed_additive.empty() ? nullptr : source.fixed_additive.data(),
                     .additive = additive,
                     .sinogram = source.sinogram(),
                     .first_row = source.rows.begin - rows.begin,
                     .estimate_rows = rows.size(),
                     .weights = source.across_rows.data(),
                     .taps = std::ssize(source.across_rows)});
}

}  // namespace osem
