// One or more bed positions, and the steps from their solved images to the one that is saved: stitch, calibrate,
// filter.
#pragma once

#include "data/regions.hpp"
#include "recon/results/filter.hpp"
#include "recon/results/stitch.hpp"
#include "tools/flags/recon_options.hpp"
#include "tools/model/job.hpp"

namespace osem {

/// Each bed's file. Throws InputError if they do not have the same time slots.
std::vector<Measurement> open_beds(const ReconOptions& options, const Inputs& inputs = {});

class Examination {
 public:
  /// Reads and checks all but the counts.
  Examination(const ReconOptions& options, const std::vector<Measurement>& sources, TableCache& cache);

  [[nodiscard]] const std::vector<Job>& beds() const { return beds_; }
  [[nodiscard]] const std::optional<Regions>& regions() const { return regions_; }

  // Of the image that is saved.
  [[nodiscard]] const PatientGrid& grid() const { return grid_; }
  [[nodiscard]] Units units() const { return beds_.front().calibration.units; }
  [[nodiscard]] const Exam& exam() const { return beds_.front().calibration.exam; }
  [[nodiscard]] Attributes settings(Index time_slot) const;
  [[nodiscard]] Volume placed(Image image) const { return {std::move(image), grid_.placement(), units(), exam()}; }

  /// From each bed's image, as it was solved.
  [[nodiscard]] Image finish(std::vector<Image> solved) const;
  /// The last of those steps, for one bed whose pieces were calibrated.
  void filter(Image& image) const;
  /// The first photopeak's attenuation on the grid, if there is one.
  [[nodiscard]] std::optional<Image> mu_per_cm() const;

 private:
  void plan_stitching();

  std::vector<Job> beds_;
  std::optional<Stitcher> stitcher_;
  PatientGrid grid_;
  Range saved_;                  ///< Of a single bed. It keeps more until they are filtered.
  std::vector<Range> measured_;  ///< The runs of the slices to filter that are not saved as 0.
  std::optional<GaussianFilter> filter_;
  std::optional<Regions> regions_;
  Attributes settings_;
};

}  // namespace osem
