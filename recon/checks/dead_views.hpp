// Views that were not counted, or not in full. Attenuation changes a view's total smoothly with the angle, so these
// show as steps between neighbours that neither noise nor a source that leaves the field explains.
#pragma once

#include <span>
#include <vector>

#include "data/checks.hpp"
#include "recon/checks/count_survey.hpp"

namespace osem {

struct DeadViews {
  std::vector<Index> views;  ///< Ascending.
  /// The views that can be compared with each other: not dead, and with no more dead lines than the others.
  std::vector<Index> whole;
  std::vector<Finding> findings;
};

/// There is an angle for each view. `durations_s` may be empty.
DeadViews find_dead_views(const CountSurvey& survey, Range rows, std::span<const double> angles_deg,
                          std::span<const double> durations_s);

}  // namespace osem
