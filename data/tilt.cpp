#include "data/tilt.hpp"

#include <Eigen/Core>
#include <cmath>

namespace osem {
namespace {

Eigen::Vector3d as_vector(const Point& point) { return {point[0], point[1], point[2]}; }

/// Adding 0 leaves no -0.
Point as_point(const Eigen::Vector3d& vector) { return {vector[0] + 0, vector[1] + 0, vector[2] + 0}; }

Eigen::Matrix3d as_columns(const Directions& directions) {
  Eigen::Matrix3d columns;
  columns << as_vector(directions[0]), as_vector(directions[1]), as_vector(directions[2]);
  return columns;
}

}  // namespace

Directions camera_axes_of(const Placement& placement) {
  const auto& [x, y, z] = placement.steps_mm;
  const auto unit = [](const Point& step, double sign) {
    return as_point(as_vector(step) / std::copysign(as_vector(step).norm(), sign));
  };
  return {unit(x, 1), unit(y, 1), unit(z, z[2])};
}

bool is_slight_tilt(const Directions& directions) {
  constexpr double within_15_degrees = 0.966;
  const Eigen::Matrix3d columns = as_columns(directions);
  return columns.allFinite() && columns.isUnitary(1e-3) && columns.diagonal().minCoeff() >= within_15_degrees;
}

Straightened straightened(Placement placement, const ImageShape& shape, const Directions& directions) {
  const Eigen::Matrix3d to_camera = as_columns(directions).transpose();
  Eigen::Vector3d origin = to_camera * as_vector(placement.origin_mm);
  const std::array sides{shape.nx, shape.ny, shape.slices};
  double moved_mm = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const Eigen::Vector3d step = to_camera * as_vector(placement.steps_mm[axis]);
    const Eigen::Vector3d straight = Eigen::Vector3d::Unit(axis) * std::copysign(step.norm(), step[axis]);
    const Eigen::Vector3d shift = (step - straight) * (static_cast<double>(sides[axis] - 1) / 2);
    origin += shift;
    moved_mm = std::hypot(moved_mm, shift.norm());
    placement.steps_mm[axis] = as_point(straight);
  }
  placement.origin_mm = as_point(origin);
  return {placement, moved_mm};
}

}  // namespace osem
