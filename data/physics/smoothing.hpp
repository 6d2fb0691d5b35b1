// A Gaussian blur within each view of a [rows, views, bins] stack. It is a weighted mean of the active rows alone, so
// that a flat estimate of scatter stays flat up to their edge.
#pragma once

#include <span>
#include <vector>

#include "data/geometry.hpp"
#include "data/model.hpp"
#include "data/scan.hpp"

namespace osem {

struct ViewSmoothing {
  /// For the whole stack's shape. Throws InputError unless the geometry has the bin and slice sizes.
  ViewSmoothing(const ScanShape& shape, Range active, const ScanGeometry& geometry, double fwhm_mm);

  /// The active rows that the blur of these rows reads.
  [[nodiscard]] Range rows_read(Range rows) const;

  /// Blurs a stack of those rows.
  void apply(const ScanShape& shape, std::span<float> values) const;

  Range active_rows;  ///< The others become 0.
  // Weights, from the middle outwards.
  std::vector<double> along_row;
  std::vector<double> across_rows;
};

/// The weighted mean around element `index` of a line of `count` values, `stride` apart, for `taps` such weights.
OSEM_HOST_DEVICE inline float smoothed(const float* line, Index index, Index count, Index stride, const double* weights,
                                       Index taps) {
  double sum = 0;
  double total_weight = 0;
  const Index end = index + taps < count ? index + taps : count;
  for (Index other = index < taps ? 0 : index - taps + 1; other < end; ++other) {
    const double weight = weights[other < index ? index - other : other - index];
    sum += weight * line[other * stride];
    total_weight += weight;
  }
  return static_cast<float>(sum / total_weight);
}

}  // namespace osem
