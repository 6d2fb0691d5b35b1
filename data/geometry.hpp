// Where the detector and the voxels are. This is DICOM's convention: x is the patient's left, y is posterior.
// Voxel (ix, iy) is at x = (ix - (nx - 1) / 2) * size, y = (iy - (ny - 1) / 2) * size. At angle t and radius R:
//
//     depth = max(0, R - x sin t - y cos t)
//     bin   = (-x cos t + y sin t) / bin_size + centre
#pragma once

#include <numbers>
#include <optional>
#include <vector>

#include "data/support/index.hpp"

namespace osem {

constexpr double radians(double degrees) { return degrees * std::numbers::pi / 180; }

/// What is known of a scan's geometry. A file may give any part of it, or none.
struct ScanGeometry {
  std::vector<double> angles_deg{};  ///< One a view, or empty.
  std::vector<double> radius_mm{};   ///< One a view, or empty.
  std::optional<double> bin_size_mm{};
  std::optional<double> slice_size_mm{};
  std::optional<double> centre_bin{};  ///< Where the axis of rotation projects; (bins - 1) / 2 by default.
};

/// The voxels of one slice, centred on the axis of rotation.
struct Grid {
  Index ny = 0;
  Index nx = 0;
  double voxel_size_mm = 0;
};

/// A Gaussian response whose sigma is sigma0 + slope * depth.
struct GaussianResponse {
  double sigma0_mm = 0;
  double slope = 0;
};

}  // namespace osem
