// Between the patient's coordinates and those of a camera whose axes are tilted against them.
#pragma once

#include "data/volume.hpp"

namespace osem {

/// The last points to the head, whichever way the slices run.
Directions camera_axes_of(const Placement& placement);

/// Whether they are at right angles, and each is within 15 degrees of the patient's axis.
bool is_slight_tilt(const Directions& directions);

struct Straightened {
  Placement placement;
  double moved_mm;  ///< About how far its corners moved.
};

/// A grid in the camera's coordinates, turned about its centre to lie along their axes.
Straightened straightened(Placement placement, const ImageShape& shape, const Directions& directions);

}  // namespace osem
