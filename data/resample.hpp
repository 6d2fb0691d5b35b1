// Moving a volume onto another grid, by patient coordinates. The grids may differ in size, axis order, sign and tilt.
#pragma once

#include "data/image.hpp"
#include "data/volume.hpp"

namespace osem {

struct Resampled {
  Image image;
  Image coverage;  ///< The share of each voxel, from 0 to 1, that lies inside the source.
};

/// Averages where the source is finer and interpolates linearly where it is coarser; no weight is negative.
/// What lies outside the source counts as 0, so convert Hounsfield units to mu first.
/// Throws InputError if a placement's steps do not span a volume.
Resampled resample(const Image& source, const Placement& from, const ImageShape& shape, const Placement& to);

/// A placement with another grid's voxel indices in place of mm. Throws InputError as resample does.
Placement in_voxels_of(const Placement& grid, const Placement& placement);

}  // namespace osem
