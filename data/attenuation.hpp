// SPECT attenuation: in each view, exp(-integral of mu) from a voxel's centre straight to the detector.
// Voxels are uniform squares and the path lengths through them are exact. Rays stay within their slice.
#pragma once

#include <cstdint>
#include <vector>

#include "data/geometry.hpp"
#include "data/image.hpp"
#include "data/model.hpp"

namespace osem {

/// A ray's passage through one voxel, relative to the voxel that it starts in. Lengths are in cm, like mu.
struct alignas(16) RayStep {
  std::int32_t dx;
  std::int32_t dy;
  float start_cm;
  float length_cm;
};

/// A view's depth, the distance to the detector, as a function of the voxel.
struct DepthPlane {
  float first_cm;  ///< Of voxel (0, 0).
  float per_x_cm;
  float per_y_cm;

  [[nodiscard]] OSEM_HOST_DEVICE float at(int x, int y) const {
    return first_cm + per_x_cm * static_cast<float>(x) + per_y_cm * static_cast<float>(y);
  }
};

/// The part of a step that lies before the detector. It is not positive from the detector on.
OSEM_HOST_DEVICE inline float length_before(const RayStep& step, float depth_cm) {
  return depth_cm - step.start_cm < step.length_cm ? depth_cm - step.start_cm : step.length_cm;
}

class AttenuationMap {
 public:
  /// mu is on the reconstruction's grid, finite and not negative. Of the geometry it needs the angles; without radii,
  /// rays run to the grid's edge. Throws InputError, naming the flag that would supply what is missing.
  AttenuationMap(Image mu_per_cm, double voxel_size_mm, const ScanGeometry& geometry);

  [[nodiscard]] const Image& mu_per_cm() const { return mu_per_cm_; }
  [[nodiscard]] Index views() const { return static_cast<Index>(depths_.size()); }

  /// All the rays of a view cross the same pattern of voxels. It is long enough to leave the grid from anywhere.
  [[nodiscard]] std::span<const RayStep> ray(Index view) const {
    return rays().subspan(view * ray_steps(), ray_steps());
  }
  [[nodiscard]] Index ray_steps() const { return mu_per_cm().shape().nx + mu_per_cm().shape().ny; }
  [[nodiscard]] std::span<const RayStep> rays() const { return rays_; }
  [[nodiscard]] std::span<const DepthPlane> depths() const { return depths_; }

 private:
  Image mu_per_cm_;
  std::vector<RayStep> rays_;
  std::vector<DepthPlane> depths_;
};

/// The slices of a map that one batch covers. No map means no attenuation.
struct AttenuationSlices {
  const AttenuationMap* map = nullptr;
  Range slices{};

  [[nodiscard]] std::span<const float> mu_per_cm() const { return map->mu_per_cm().values(slices); }
};

}  // namespace osem
