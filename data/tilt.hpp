// Between the patient's coordinates and those of a camera whose axes are tilted against them.
#pragma once

#include <array>

#include "data/volume.hpp"

namespace osem {

/// The camera's x, y and z, as unit vectors in the patient.
using CameraAxes = std::array<Point, 3>;

/// The last points to the head, whichever way the slices run.
CameraAxes camera_axes_of(const Placement& placement);

/// Whether they are at right angles, and each is within 15 degrees of the patient's axis.
bool is_slight_tilt(const CameraAxes& directions);

/// From the camera's coordinates to the patient's.
Point to_patient(const CameraAxes& directions, const Point& point);

struct Straightened {
  Placement placement;
  double moved_mm;  ///< About how far its corners moved.
};

/// A grid in the camera's coordinates, turned about its centre to lie along their axes.
Straightened straightened(Placement placement, const ImageShape& shape, const CameraAxes& directions);

}  // namespace osem
