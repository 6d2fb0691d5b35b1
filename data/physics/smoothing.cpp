#include "data/physics/smoothing.hpp"

#include <algorithm>
#include <cmath>

#include "data/physics/response.hpp"
#include "data/slices.hpp"
#include "data/support/error.hpp"
#include "data/support/parallel.hpp"

namespace osem {
namespace {

/// The index within a line of `size` that a place in its endless mirrored copies shows.
Index mirrored(Index place, Index size) {
  const Index in_period = place - divide_down(place, 2 * size) * 2 * size;
  return in_period < size ? in_period : 2 * size - 1 - in_period;
}

/// sums = the weighted sum of the rows that row_at(offset) points to. In double, the faint background that OS-EM
/// leaves makes no denormal products, which are slow.
template <class RowAt>
void sum_rows(const std::vector<double>& weights, RowAt row_at, std::span<double> sums) {
  const double* middle = row_at(0);
  std::transform(middle, middle + sums.size(), sums.begin(),
                 [weight = weights[0]](double value) { return weight * value; });
  for (Index tap = 1; tap < std::ssize(weights); ++tap) {
    const double weight = weights[tap];
    const double* before = row_at(-tap);
    const double* after = row_at(tap);
    for (std::size_t x = 0; x < sums.size(); ++x) {
      sums[x] += weight * (before[x] + after[x]);
    }
  }
}

/// For each place in a line, the sum of the weights that fall within the line.
std::vector<double> weights_within(const std::vector<double>& weights, Index size) {
  const Index margin = std::ssize(weights) - 1;
  std::vector<double> ones(size + 2 * margin);
  std::fill_n(ones.begin() + margin, size, 1);
  std::vector<double> sums(size);
  sum_rows(
      weights, [&](Index offset) { return &ones[margin + offset]; }, sums);
  return sums;
}

}  // namespace

std::vector<double> gaussian_weights(double sigma, Index reach) {
  std::vector<double> weights{1};
  for (Index tap = 1; tap <= reach; ++tap) {
    weights.push_back(std::exp(-std::pow(static_cast<double>(tap) / sigma, 2) / 2));
  }
  return weights;
}

void blur(const Sheet& sheet, const std::vector<double>& across_rows, const std::vector<double>& along_rows,
          Edge edge) {
  const bool mirrors = edge == Edge::mirror;
  const Index width = sheet.width;
  Buffer<double> copy((sheet.rows + 1) * width, 0.0);  // The last row stays 0.
  for (Index row = 0; row < sheet.rows; ++row) {
    std::copy_n(sheet.first + row * sheet.stride, width, &copy[row * width]);
  }
  const std::vector<double> of_row = mirrors ? std::vector<double>() : weights_within(across_rows, sheet.rows);
  const std::vector<double> of_column = mirrors ? std::vector<double>() : weights_within(along_rows, width);
  const Index margin = std::ssize(along_rows) - 1;
  Buffer<double> padded(width + 2 * margin, 0.0);
  Buffer<double> sums(width);
  const std::span<double> line(&padded[margin], width);
  for (Index row = 0; row < sheet.rows; ++row) {
    const auto neighbour = [&](Index offset) {
      const Index shown = mirrored(row + offset, sheet.rows);
      return &copy[(mirrors || shown == row + offset ? shown : sheet.rows) * width];
    };
    sum_rows(across_rows, neighbour, line);
    if (mirrors) {
      std::reverse_copy(line.begin(), line.begin() + margin, padded.begin());
      std::reverse_copy(line.end() - margin, line.end(), padded.end() - margin);
    }
    const auto shifted = [&](Index offset) { return line.data() + offset; };
    sum_rows(along_rows, shifted, sums);
    for (Index x = 0; x < std::ssize(of_column); ++x) {
      sums[x] /= of_row[row] * of_column[x];
    }
    std::ranges::transform(sums, sheet.first + row * sheet.stride, [](double sum) { return static_cast<float>(sum); });
  }
}

ViewSmoothing::ViewSmoothing(const ScanShape& shape, Range active, const ScanGeometry& geometry, double fwhm_mm)
    : active_rows(clipped(active, {0, shape.slices})) {
  if (!(fwhm_mm >= 0 && std::isfinite(fwhm_mm))) {
    throw InputError("the scatter's smoothing is ", fwhm_mm, " mm: give a FWHM of 0 or more");
  }
  const double bin_size_mm = geometry.bin_size_mm.value_or(0);
  const double row_size_mm = geometry.slice_size_mm.value_or(shape.slices == 1 ? bin_size_mm : 0);
  if (!(bin_size_mm > 0 && row_size_mm > 0)) {
    throw InputError(
        "smoothing the scatter needs the scan's bin_size_mm and slice_size_mm: give them, or do not smooth");
  }
  const auto weights = [&](double size_mm, Index count) {
    const double sigma = fwhm_mm / fwhm_per_sigma / size_mm;
    return gaussian_weights(sigma, static_cast<Index>(std::min(reach_sigmas * sigma, static_cast<double>(count - 1))));
  };
  along_row = weights(bin_size_mm, shape.bins);
  across_rows = weights(row_size_mm, shape.slices);
}

void ViewSmoothing::apply(const ScanShape& shape, std::span<float> values) const {
  parallel_for(shape.slices > 0 ? shape.views : 0, [&](Index view) {
    const Sheet sheet{&values[view * shape.bins], shape.slices, shape.views * shape.bins, shape.bins};
    blur(sheet, {1}, along_row, Edge::nothing);
    blur(sheet, across_rows, {1}, Edge::nothing);
  });
}

Range ViewSmoothing::rows_read(Range rows) const {
  const Index reach = std::ssize(across_rows) - 1;
  return clipped({rows.begin - reach, rows.end + reach}, active_rows);
}

}  // namespace osem
