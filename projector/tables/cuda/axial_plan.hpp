// LSF_axial as the GPU reads it: each row centred between zeros, so that any four offsets are one aligned load.
#pragma once

#include <cstdint>
#include <vector>

#include "data/tables.hpp"

namespace osem::cuda {

struct AxialPlan {
  explicit AxialPlan(const Tables& tables);

  /// A row holds the offsets from -centre up to centre.
  int centre;
  /// [row][2 * centre]: the weight of the slice at each offset from a detector row.
  std::vector<float> spread;
  /// The same for the transpose: the weight of the detector row at each offset from a slice.
  std::vector<float> gather;
  /// For each row, the largest offset whose weight is not 0.
  std::vector<std::int32_t> reaches;
};

}  // namespace osem::cuda
