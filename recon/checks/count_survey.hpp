// What one pass over a scan's counts keeps of them: their sums along each axis, from which the checks work.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "data/scan.hpp"

namespace osem {

/// The sums are of counts times their normalization, with each dead bin bridged from its neighbours. Counts that are
/// negative or not finite are taken as 0.
struct CountSurvey {
  explicit CountSurvey(const ScanShape& scan_shape);

  /// Adds some whole rows of one stack.
  void add(Index first_row, const ScanSpans& piece);
  /// Adds another survey of the same shape.
  void add(const CountSurvey& other);

  [[nodiscard]] std::span<const double> sinogram_line(Index band, Index view) const {
    return std::span(sinograms).subspan((band * shape.views + view) * shape.bins, shape.bins);
  }
  /// A view's counts in each bin, over all rows.
  [[nodiscard]] std::vector<double> view_across(Index view) const;
  /// A view's counts in each of these rows, over all bins.
  [[nodiscard]] std::vector<double> view_along(Index view, Range rows) const;

  /// What one event adds to a count. Counts that were corrected bin by bin have no quantum, but show it where they are
  /// sparse.
  [[nodiscard]] double event() const;

  ScanShape shape;
  Index bands;                    ///< The rows are in this many groups.
  std::vector<double> frame;      ///< [rows, bins], over all views.
  std::vector<double> sinograms;  ///< [bands, views, bins]
  std::vector<double> profiles;   ///< [rows, views], over all bins.
  std::vector<double> counts;     ///< [rows, views], as stored, over the live bins.
  std::vector<double> additive;   ///< The same, or empty.
  std::vector<Index> live_lines;  ///< For each view, how many of its rows have a live bin.
  /// The least difference between counts, or from 0. An event weighs at most this.
  float quantum = std::numeric_limits<float>::max();
  /// Whether these are counted events, perhaps rescaled, and not a simulation's expected values.
  bool counted = true;
  /// If not: the counts between two empty bins, and their number.
  double lone_counts = 0;
  Index lone_bins = 0;
};

}  // namespace osem
