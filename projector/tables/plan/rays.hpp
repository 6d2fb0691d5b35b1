// An attenuation map's rays, cut to the box that holds all of its matter. Air around the body costs nothing.
#pragma once

#include <cstdint>
#include <vector>

#include "data/attenuation.hpp"

namespace osem {

/// Pointers to a RayPlan's arrays, on the host or on a device.
struct Rays {
  /// A half-open range of voxels along one axis, or of a ray's steps.
  struct Interval {
    int begin;
    int end;
  };

  const RayStep* steps;  ///< [view][nx + ny]
  const DepthPlane* depths;
  /// [view][nx + 1 + ny + 1]: for each axis and n, how many steps have moved fewer than n voxels along it.
  const std::int32_t* crossings;
  int nx;
  int ny;
  Interval box_x;
  Interval box_y;

  /// Calls visit(voxel crossed, length in cm) along the ray from a voxel to the detector, for the voxels in the box.
  template <class Visit>
  OSEM_HOST_DEVICE void trace(int view, int voxel, Visit visit) const {
    const int x = voxel % nx;
    const int y = voxel / nx;
    const RayStep* ray = steps + Index{view} * (nx + ny);
    const std::int32_t* counts = crossings + Index{view} * (nx + ny + 2);
    const RayStep last = ray[nx + ny - 1];
    const Interval in_x = inside(counts, x, last.dx < 0, box_x);
    const Interval in_y = inside(counts + nx + 1, y, last.dy < 0, box_y);
    const float depth = depths[view].at(x, y);
    const int end = in_x.end < in_y.end ? in_x.end : in_y.end;
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
    for (int index = in_x.begin > in_y.begin ? in_x.begin : in_y.begin; index < end; ++index) {
      const RayStep step = ray[index];
      const float length = length_before(step, depth);
      visit(voxel + step.dy * nx + step.dx, length > 0 ? length : 0);
    }
  }

 private:
  /// The steps that are within the box along one axis.
  static OSEM_HOST_DEVICE Interval inside(const std::int32_t* counts, int start, bool falling, Interval box) {
    const int enters = falling ? start - box.end + 1 : box.begin - start;
    const int leaves = falling ? start - box.begin + 1 : box.end - start;
    return {counts[enters > 0 ? enters : 0], counts[leaves > 0 ? leaves : 0]};
  }
};

class RayPlan {
 public:
  explicit RayPlan(const AttenuationSlices& attenuation);

  [[nodiscard]] std::span<const RayStep> steps() const { return steps_; }
  [[nodiscard]] std::span<const DepthPlane> depths() const { return depths_; }
  [[nodiscard]] std::span<const std::int32_t> crossings() const { return crossings_; }
  [[nodiscard]] Rays rays() const {
    return {steps_.data(), depths_.data(), crossings_.data(), nx_, ny_, box_x_, box_y_};
  }

 private:
  std::vector<RayStep> steps_;
  std::vector<DepthPlane> depths_;
  std::vector<std::int32_t> crossings_;
  int nx_;
  int ny_;
  Rays::Interval box_x_{};
  Rays::Interval box_y_{};
};

}  // namespace osem
