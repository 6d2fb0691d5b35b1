#include "projector/tables/plan/rays.hpp"

#include <algorithm>
#include <cstdlib>

namespace osem {

RayPlan::RayPlan(const AttenuationSlices& attenuation)
    : steps_(attenuation.map->rays().begin(), attenuation.map->rays().end()),
      depths_(attenuation.map->depths().begin(), attenuation.map->depths().end()),
      nx_(static_cast<int>(attenuation.map->mu_per_cm().shape().nx)),
      ny_(static_cast<int>(attenuation.map->mu_per_cm().shape().ny)) {
  for (Index view = 0; view < attenuation.map->views(); ++view) {
    const std::span<const RayStep> ray = attenuation.map->ray(view);
    for (const auto& [size, moved] : {std::pair{nx_, &RayStep::dx}, std::pair{ny_, &RayStep::dy}}) {
      std::int32_t count = 0;
      for (int voxels = 0; voxels <= size; ++voxels) {
        while (count < std::ssize(ray) && std::abs(ray[count].*moved) < voxels) {
          ++count;
        }
        crossings_.push_back(count);
      }
    }
  }

  const Index lines = attenuation.slices.size() * ny_;
  int left = nx_;
  int right = 0;
  int top = ny_;
  int bottom = 0;
#pragma omp parallel for reduction(min : left, top) reduction(max : right, bottom)
  for (Index line = 0; line < lines; ++line) {
    const std::span<const float> row = attenuation.mu_per_cm().subspan(line * nx_, nx_);
    const auto is_matter = [](float value) { return value > 0; };
    if (const auto first = std::ranges::find_if(row, is_matter); first != row.end()) {
      left = std::min(left, static_cast<int>(first - row.begin()));
      right = std::max(right, static_cast<int>(row.rend() - std::find_if(row.rbegin(), row.rend(), is_matter)));
      top = std::min(top, static_cast<int>(line % ny_));
      bottom = std::max(bottom, static_cast<int>(line % ny_) + 1);
    }
  }
  box_x_ = {std::min(left, right), right};
  box_y_ = {std::min(top, bottom), bottom};
}

}  // namespace osem
