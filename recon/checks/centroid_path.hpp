// The path of the views' centroids across the detector.
#pragma once

#include <optional>
#include <vector>

#include "recon/checks/count_survey.hpp"
#include "recon/checks/view_ring.hpp"

namespace osem {

/// The views' centroids, fitted by constant + a cos(angle) + b sin(angle), which is exact without attenuation.
struct CentroidPath {
  double constant = 0;
  std::vector<double> residuals;  ///< For each place.
  std::vector<double> totals;     ///< The same.
};

/// Nothing if a view is empty, or the arc is too short for the fit.
std::optional<CentroidPath> fit_centroids(const CountSurvey& survey, const ViewRing& ring);

/// A jump or a corner in the centroids' path, where one head takes over from another.
struct PathBreak {
  double bins = 0;
  Index place = 0;
};

/// The largest second difference at a join, over one view and over three, that is far beyond those elsewhere.
PathBreak find_break(const ViewRing& ring, const std::vector<Index>& joins, const std::vector<double>& residuals);

}  // namespace osem
