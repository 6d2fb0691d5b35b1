// The Gaussian blur, of images and of views.
#pragma once

#include <span>
#include <vector>

#include "data/geometry.hpp"
#include "data/scan.hpp"
#include "data/support/host_device.hpp"

namespace osem {

inline constexpr double reach_sigmas = 4;

/// From 1 in the middle outwards, for `reach` more taps.
std::vector<double> gaussian_weights(double sigma, Index reach);

/// Rows that are evenly spaced in memory: a slice, a view, or one row of each slice.
struct Sheet {
  float* first;
  Index rows;
  Index stride;
  Index width;
};

/// What lies past a sheet: its mirror image, for weights that sum to 1; or nothing, and a value is then the weighted
/// mean of those that there are.
enum class Edge { mirror, nothing };

/// The weights run from the middle outwards, and no farther along a row than its width.
void blur(const Sheet& sheet, const std::vector<double>& across_rows, const std::vector<double>& along_rows, Edge edge);

/// A blur within each view of a [rows, views, bins] stack. It is a weighted mean of the active rows alone, so that a
/// flat estimate of scatter stays flat up to their edge.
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

/// One value of that blur: the mean around element `index` of a line of `count` values, `stride` apart, for `taps` such
/// weights.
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
