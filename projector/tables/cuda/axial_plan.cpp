#include "projector/tables/cuda/axial_plan.hpp"

#include <algorithm>
#include <cstdlib>

namespace osem::cuda {

AxialPlan::AxialPlan(const Tables& tables) : centre(static_cast<int>(round_up(tables.shape().axial_taps / 2, 4) + 4)) {
  const TableShape& shape = tables.shape();
  reaches.resize(shape.lsf_rows);
  spread.resize(shape.lsf_rows * 2 * centre);
  gather.resize(spread.size());
  for (Index row = 0; row < shape.lsf_rows; ++row) {
    for (Index tap = 0; tap < shape.axial_taps; ++tap) {
      const float weight = tables.lsf_axial()[row * shape.axial_taps + tap];
      const auto offset = static_cast<std::int32_t>(tap - shape.axial_taps / 2);
      spread[(2 * row + 1) * centre - offset] = weight;
      gather[(2 * row + 1) * centre + offset] = weight;
      reaches[row] = std::max(reaches[row], weight != 0 ? std::abs(offset) : 0);
    }
  }
}

}  // namespace osem::cuda
