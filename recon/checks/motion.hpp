// Whether the views agree on where things are along the axis. Through parallel holes, a feature keeps its row.
#pragma once

#include <optional>
#include <vector>

#include "data/checks.hpp"
#include "recon/checks/count_survey.hpp"
#include "recon/checks/view_ring.hpp"

namespace osem {

/// The check `motion`, or `opposite_views` if a head is upside down; nothing if the counts cannot tell.
/// `joins` are the ring's, and `rows` those on the crystal.
std::optional<Finding> check_motion(const CountSurvey& survey, const ViewRing& ring, const std::vector<Index>& joins,
                                    Range rows, std::optional<double> row_mm);

}  // namespace osem
