#include "projector/tables/plan/rays.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "data/support/parallel.hpp"

namespace osem {
namespace {

void widen(Rays::Interval& interval, Rays::Interval other) {
  interval = {std::min(interval.begin, other.begin), std::max(interval.end, other.end)};
}

}  // namespace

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

  box_x_ = {nx_, 0};
  box_y_ = {ny_, 0};
  std::mutex mutex;
  parallel_for(attenuation.slices.size(), [&](Index slice) {
    Rays::Interval across{nx_, 0};
    Rays::Interval down{ny_, 0};
    for (int y = 0; y < ny_; ++y) {
      const std::span<const float> row = attenuation.mu_per_cm().subspan((slice * ny_ + y) * nx_, nx_);
      const auto is_matter = [](float value) { return value > 0; };
      if (const auto first = std::ranges::find_if(row, is_matter); first != row.end()) {
        widen(across, {static_cast<int>(first - row.begin()),
                       static_cast<int>(row.rend() - std::find_if(row.rbegin(), row.rend(), is_matter))});
        widen(down, {y, y + 1});
      }
    }
    const std::lock_guard lock(mutex);
    widen(box_x_, across);
    widen(box_y_, down);
  });
  box_x_.begin = std::min(box_x_.begin, box_x_.end);
  box_y_.begin = std::min(box_y_.begin, box_y_.end);
}

}  // namespace osem
