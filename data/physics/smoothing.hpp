// The Gaussian blur, of images and of views.
#pragma once

#include <span>
#include <vector>

#include "data/geometry.hpp"
#include "data/scan.hpp"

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

}  // namespace osem
