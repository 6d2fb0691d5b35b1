#include "projector/penalty.hpp"

#include <cmath>

namespace osem {

Penalty make_penalty(const Prior& prior, Index subsets) {
  const double slice = prior.slice_size_mm / prior.voxel_size_mm;
  const auto weight = [](double squared_distance) { return static_cast<float>(1 / std::sqrt(squared_distance)); };
  return {.beta = static_cast<float>(prior.beta / static_cast<double>(subsets)),
          .gamma = static_cast<float>(prior.gamma),
          .weights{{{0, weight(1), weight(2)},
                    {weight(slice * slice), weight(slice * slice + 1), weight(slice * slice + 2)}}}};
}

}  // namespace osem
