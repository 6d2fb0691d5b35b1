#include "recon/model/geometry_overrides.hpp"

#include <cmath>

namespace osem {
namespace {

Direction direction_of(const std::vector<double>& angles_deg) {
  constexpr double turn_deg = 360;
  const bool falls = angles_deg.size() > 1 && std::remainder(angles_deg[1] - angles_deg[0], turn_deg) < 0;
  return falls ? Direction::clockwise : Direction::counter_clockwise;
}

std::vector<double> override_angles(std::vector<double> angles_deg, Index views, const GeometryOptions& options) {
  const double stored_start = angles_deg.empty() ? 0 : angles_deg.front();
  const double start = options.start_angle_deg.value_or(stored_start);
  const Direction stored_direction = direction_of(angles_deg);
  const Direction direction = options.direction.value_or(stored_direction);
  if (options.arc_deg) {
    const double step = (direction == Direction::clockwise ? -1 : 1) * *options.arc_deg / static_cast<double>(views);
    angles_deg.resize(views);
    for (Index view = 0; view < views; ++view) {
      angles_deg[view] = start + step * static_cast<double>(view);
    }
  } else if (options.start_angle_deg || options.direction) {
    for (double& angle : angles_deg) {
      angle = start + (direction == stored_direction ? 1 : -1) * (angle - stored_start);
    }
  }
  return angles_deg;
}

}  // namespace

ScanGeometry apply_overrides(ScanGeometry geometry, Index views, const GeometryOptions& options) {
  geometry.angles_deg = override_angles(std::move(geometry.angles_deg), views, options);
  if (options.radius_mm) {
    geometry.radius_mm.assign(views, *options.radius_mm);
  }
  if (options.bin_size_mm) {
    geometry.bin_size_mm = options.bin_size_mm;
  }
  if (options.slice_size_mm) {
    geometry.slice_size_mm = options.slice_size_mm;
  }
  if (options.centre_bin) {
    geometry.centre_bin = options.centre_bin;
  }
  return geometry;
}

}  // namespace osem
