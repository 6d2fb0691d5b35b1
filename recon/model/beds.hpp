// A study's scans, opened and checked against each other, before the image's grid is known.
#pragma once

#include "recon/model/count_review.hpp"
#include "recon/model/scanner.hpp"
#include "recon/model/volume_grid.hpp"

namespace osem {

/// Throws InputError if the settings contradict each other, whatever the inputs hold.
void check_settings(const Study& study, const ReconOptions& options);

/// For the first photopeak of each bed. Throws InputError unless they are of one examination.
std::vector<Measurement> open_beds(const Study& study, const ReconOptions& options, const Checks& checks);

/// One bed's photopeaks, whose counts have been reviewed.
struct Bed {
  Bed(const Measurement& first, const ReconOptions& options, TableCache* cache);

  /// The photopeak whose response reaches furthest along the axis.
  [[nodiscard]] const Scanner& widest() const;
  [[nodiscard]] Range active_rows() const { return reviews.front().active_rows; }
  /// Activity just past the active rows spreads onto them, so these go on as far as the response reaches.
  [[nodiscard]] Range reaching_past(Range rows) const;
  /// Of all the rows and those past them, the ones whose activity an active row can see.
  [[nodiscard]] Range seen_rows() const;

  std::vector<Measurement> scans;
  std::vector<Scanner> scanners;
  std::vector<CountReview> reviews;
};

/// Rows of two beds that face the same slices see the same activity, and so must count alike. `gains` are what each bed
/// counts for a unit of the image.
void check_seams(std::span<const Bed> beds, std::span<const BedRows> rows, std::span<const Cut> cuts,
                 std::span<const double> gains);

}  // namespace osem
