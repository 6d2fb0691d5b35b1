// Points and steps in the patient's coordinates, which are DICOM's, in mm: x to the left, y to the back, z to the head.
#pragma once

#include <array>
#include <cmath>

namespace osem {

using Point = std::array<double, 3>;
/// The x, y and z of a grid or a camera, as unit vectors.
using Directions = std::array<Point, 3>;

constexpr Point stepped(const Point& point, const Point& step, double times = 1) {
  return {point[0] + times * step[0], point[1] + times * step[1], point[2] + times * step[2]};
}

inline double length_of(const Point& step) { return std::hypot(step[0], step[1], step[2]); }

constexpr double dot(const Point& a, const Point& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/// The volume that three steps span. It is negative if they are left-handed.
constexpr double determinant(const std::array<Point, 3>& steps) {
  const auto& [a, b, c] = steps;
  return dot(a, {b[1] * c[2] - b[2] * c[1], b[2] * c[0] - b[0] * c[2], b[0] * c[1] - b[1] * c[0]});
}

/// From a camera's coordinates to the patient's.
constexpr Point to_patient(const Directions& camera, const Point& point) {
  return stepped(stepped(stepped({}, camera[0], point[0]), camera[1], point[1]), camera[2], point[2]);
}

}  // namespace osem
