// When each view was counted, and how much of the activity was left by then.
#pragma once

#include <span>
#include <vector>

#include "recon/model/measurement.hpp"
#include "recon/model/recon_options.hpp"

namespace osem {

struct Exposures {
  /// [time slots, views]: the time that would give each view's counts at the reference activity. Empty if unknown.
  std::vector<double> seconds{};
  double view_time_s = 0;  ///< The mean duration of the views that have one.
  double share_left = 1;   ///< Of the activity at the first bed's start.
  Exam exam{};             ///< The image's: its tracer, its start, and the moment that its activity is for.
  Attributes settings{};   ///< To record in an output.
};

/// The start of whichever bed was first; nothing if there is just one.
std::optional<Moment> earliest_start(std::span<const Measurement> beds);

/// `first_start` is that of the earliest bed, if there are others. Throws InputError, naming the flag that would supply
/// it, if something is missing.
Exposures find_exposures(const CalibrationOptions& options, const Measurement& scan,
                         const std::optional<Moment>& first_start);

}  // namespace osem
