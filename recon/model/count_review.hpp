// One pass over a scan's counts before it is reconstructed: which rows and views are dead, and the checks on the
// geometry and the counts.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "recon/checks/scatter_share.hpp"
#include "recon/model/measurement.hpp"

namespace osem {

/// The totals are of the chosen window, in live bins, in the mean time slot; or 0 if the counts were not surveyed.
struct CountReview {
  Range active_rows;
  std::vector<Index> dead_views{};  ///< Ascending.
  std::vector<double> rows{};       ///< For each row, its counts in the mean live view.
  double counts = 0;
  double additive = 0;  ///< The file's own.
  double event = 0;     ///< One event adds at most this to a count.
  double bins = 0;      ///< How many the totals are over.
};

struct ReviewRequest {
  ScanGeometry geometry;  ///< With the user's overrides.
  /// With no choice, rows are detected in a scanner's file, and in a SPECT scan whose slices are coupled, where an
  /// abrupt end would make a hot band.
  std::optional<RowChoice> rows{};
  bool built = true;  ///< Whether the tables are from geometry. If not, the counts are read only to detect rows.
  bool couples_slices = false;
  std::optional<std::array<double, 2>> grid_mm{};  ///< Its width and height.
  Index windows_at_once = 1;
};

/// Logs what is dead, and reports each finding to the scan's checks, which throw for a refusal.
/// If the file has several windows and none is chosen or usual, the one with the most counts is reviewed.
CountReview review_counts(const Measurement& scan, const ReviewRequest& request);

/// The totals of another window, of this file or of one in its shape, over the same rows and views.
CountReview review_alike(const Measurement& scan, Index window, CountReview review);

}  // namespace osem
