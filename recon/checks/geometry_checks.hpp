// Angles and lengths that no camera has, as when they were typed in other units.
#pragma once

#include <optional>
#include <span>

#include "data/acquisition.hpp"
#include "data/checks.hpp"
#include "data/geometry.hpp"
#include "recon/checks/count_survey.hpp"
#include "recon/checks/view_ring.hpp"

namespace osem {

/// How many of the 180 degrees of directions these views sample. Opposite views sample the same.
double covered_arc_deg(const ViewRing& ring);

/// The ring has all the views of these angles.
Finding check_angles(std::span<const double> angles_deg, const ViewRing& ring);

/// Nothing if there is no bin size.
std::optional<Finding> check_pixel_size(const ScanGeometry& geometry, const ScanShape& shape, Modality modality);

/// Nothing unless the counts show activity outside a grid of this size about the axis. It needs the angles.
std::optional<Finding> check_grid(const ScanGeometry& geometry, const CountSurvey& survey, double width_mm,
                                  double height_mm);

/// The radii, beside the detector's width and the reach of the activity. Nothing if there are none, or no bin size.
std::optional<Finding> check_orbit(const ScanGeometry& geometry, const CountSurvey& survey);

}  // namespace osem
