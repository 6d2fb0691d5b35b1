// Which rows of a gamma camera's frames lie on its crystal.
#pragma once

#include <span>

#include "data/checks.hpp"
#include "recon/checks/count_survey.hpp"

namespace osem {

struct ActiveRows {
  Range rows;
  Finding finding;  ///< A doubt if rows with counts could be either a crystal's edge or an object's end.
};

/// The fully exposed rows: all of them, unless the counts stop as they do at a crystal's edge and not at an object's.
/// The survey is best of all windows and time slots.
ActiveRows find_active_rows(const CountSurvey& survey);

/// All bins, unless the counts stop as abruptly at the frames' sides as they do where the crystal cuts the body.
Range exposed_bins(const CountSurvey& survey);

/// For one stack of [rows, views, bins].
Range find_active_rows(const ScanShape& shape, std::span<const float> counts);

}  // namespace osem
