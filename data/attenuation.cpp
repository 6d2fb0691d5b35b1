#include "data/attenuation.hpp"

#include <cmath>
#include <utility>

#include "data/support/validity.hpp"

namespace osem {
namespace {

/// Walks from a voxel's centre along (along_x, along_y), from one voxel boundary to the next.
void trace_ray(double along_x, double along_y, double voxel_size_cm, std::span<RayStep> steps) {
  // A ray along an axis never meets the other axis's boundaries: their distance is infinite.
  const auto boundary = [&](double along, int crossed) { return (crossed + 0.5) * voxel_size_cm / std::abs(along); };
  int crossed_x = 0;
  int crossed_y = 0;
  double start = 0;
  for (RayStep& step : steps) {
    const double next_x = boundary(along_x, crossed_x);
    const double next_y = boundary(along_y, crossed_y);
    const double end = std::min(next_x, next_y);
    step = {along_x < 0 ? -crossed_x : crossed_x, along_y < 0 ? -crossed_y : crossed_y, static_cast<float>(start),
            static_cast<float>(end - start)};
    ++(next_x < next_y ? crossed_x : crossed_y);
    start = end;
  }
}

void check_inputs(const Image& mu, double voxel_size_mm, const ScanGeometry& geometry) {
  const ImageShape& shape = mu.shape();
  if (const auto bad = find_bad(mu.values(), [](float value) { return !std::isfinite(value) || value < 0; })) {
    throw InputError(element_name("mu", *bad, {shape.slices, shape.ny, shape.nx}), " is ", mu.values()[*bad],
                     ": it must be finite and not negative");
  }
  if (!(voxel_size_mm > 0 && std::isfinite(voxel_size_mm))) {
    throw InputError("attenuation needs the voxel size, which is ", voxel_size_mm, ": give it with {voxel_size}");
  }
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (geometry.angles_deg.empty() || !std::ranges::all_of(geometry.angles_deg, is_finite)) {
    throw InputError("attenuation needs each view's angle: give them with {arc} and {start_angle}");
  }
  const auto& radii = geometry.radius_mm;
  if (!radii.empty() && (radii.size() != geometry.angles_deg.size() ||
                         !std::ranges::all_of(radii, [](double radius) { return radius > 0; }))) {
    throw InputError("attenuation needs a positive radius for each view: give it with {radius}");
  }
}

}  // namespace

AttenuationMap::AttenuationMap(Image mu_per_cm, double voxel_size_mm, const ScanGeometry& geometry)
    : mu_per_cm_(std::move(mu_per_cm)) {
  check_inputs(mu_per_cm_, voxel_size_mm, geometry);
  const ImageShape& shape = mu_per_cm_.shape();
  const double size_cm = voxel_size_mm / 10;
  rays_.resize(geometry.angles_deg.size() * ray_steps());
  for (std::size_t view = 0; view < geometry.angles_deg.size(); ++view) {
    const double along_x = std::sin(radians(geometry.angles_deg[view]));
    const double along_y = std::cos(radians(geometry.angles_deg[view]));
    trace_ray(along_x, along_y, size_cm, std::span(rays_).subspan(view * ray_steps(), ray_steps()));

    const double beyond_grid_cm = 2 * static_cast<double>(ray_steps()) * size_cm;
    const double radius_cm = geometry.radius_mm.empty() ? beyond_grid_cm : geometry.radius_mm[view] / 10;
    const double corner_cm =
        (along_x * static_cast<double>(shape.nx - 1) + along_y * static_cast<double>(shape.ny - 1)) / 2 * size_cm;
    depths_.push_back({static_cast<float>(std::min(radius_cm, beyond_grid_cm) + corner_cm),
                       static_cast<float>(-along_x * size_cm), static_cast<float>(-along_y * size_cm)});
  }
}

}  // namespace osem
