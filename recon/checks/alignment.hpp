// Whether the views agree on where things are across the detector. A feature at bin x in one view is at 2 c - x in the
// opposite view, where c is the centre of rotation; and its path from view to view is smooth.
#pragma once

#include <vector>

#include "data/checks.hpp"
#include "recon/checks/count_survey.hpp"
#include "recon/checks/view_ring.hpp"

namespace osem {

/// The checks `opposite_views` and `centre`, or fewer where the counts cannot tell. `joins` are the ring's.
std::vector<Finding> check_alignment(const CountSurvey& survey, const ViewRing& ring, const std::vector<Index>& joins,
                                     double centre_bin);

}  // namespace osem
