// From counts to activity. A voxel of activity a, at the reference time, gives in view p and in air
//
//     counts = a * sensitivity * duration[p] * decay[p]
//
// The model takes each view's share of the mean exposure, duration * decay, and the image is scaled by the rest.
#pragma once

#include "recon/model/recon_options.hpp"
#include "recon/model/scanner.hpp"

namespace osem {

struct Calibration {
  /// [time slots, views]: the mean exposure over the view's, or 0 if it has none. Empty if all are alike.
  std::vector<double> view_normalization{};
  double exposure_s = 0;  ///< That mean; 0 if it is unknown.
  double share_left = 1;  ///< Of the activity at the first bed's start.
  Units units = Units::counts;
  double scale = 1;       ///< From the reconstructed values to those units.
  Exam exam{};            ///< The image's.
  Attributes settings{};  ///< To record in an output.
};

/// `spacing` is the image's. `first_start` is that of the earliest bed. Throws InputError, naming the flag that would
/// supply it, if something is missing.
Calibration calibrate(const CalibrationOptions& options, const Measurement& scan, const Scanner& scanner,
                      const VoxelSpacing& spacing, const std::optional<Moment>& first_start = {});

}  // namespace osem
