// Whether an image explains its counts, judged by a sample so small that it costs nothing beside the reconstruction:
// about a thousand voxels, drawn by their activity and projected straight from the tables into a few views of one row.
#pragma once

#include <span>
#include <vector>

#include "data/image.hpp"
#include "data/scan.hpp"
#include "data/subsets.hpp"
#include "data/tables.hpp"

namespace osem {

/// A few of the views that the subsets use, evenly spread.
std::vector<Index> sample_views(const Subsets& subsets);

/// For each row, the counts in the live bins of these views.
std::vector<double> sample_counts(const Tables& tables, const Scan& scan, std::span<const Index> views);

/// The share of the row's net counts that would have to move across the detector to match the image's projection,
/// beyond what Poisson noise explains. Each view is scaled to its own total and blurred to a 16th of the detector, so
/// that a missing response or attenuation map counts for little.
double misplaced_share(const Tables& tables, const Scan& scan, const Image& image, std::span<const Index> views,
                       Index row);

}  // namespace osem
