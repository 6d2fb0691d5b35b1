// An update with a prior, as two steps on single elements of [voxel][pitch] arrays. They leave the padding alone.
// Nothing here needs CUDA, so the host's tests run them too.
#pragma once

#include <cstdint>

#include "projector/penalty.hpp"

namespace osem::cuda {

struct PenaltyArrays {
  PaddedGrid grid;
  int pitch;
  float* image;
  const float* correction;
  const float* inverse_sensitivity;
  bool per_slice;  ///< That is [voxel][pitch], not [voxel].
  const float* mean_sensitivity;
  float* padded;       ///< Its border already holds `no_voxel`.
  std::int32_t* held;  ///< [slice]

  [[nodiscard]] Index size() const { return Index{grid.ny} * grid.nx * pitch; }
};

struct PadImage {
  PenaltyArrays a;

  OSEM_HOST_DEVICE void operator()(Index index) const {
    const auto voxel = static_cast<int>(index / a.pitch);
    const auto slice = static_cast<int>(index % a.pitch);
    if (slice < a.grid.slices) {
      a.padded[a.grid.index(voxel, slice)] = padded_value(a.image[index], a.mean_sensitivity[index]);
    }
  }
};

/// Reads its neighbours from the padded copy, so no element depends on another's update.
struct UpdateImage {
  PenaltyArrays a;
  Penalty penalty;

  OSEM_HOST_DEVICE void operator()(Index index) const {
    const auto voxel = static_cast<int>(index / a.pitch);
    const auto slice = static_cast<int>(index % a.pitch);
    if (slice >= a.grid.slices) {
      return;
    }
    const Updated<float> updated =
        penalised_update<float>(penalty, {a.image[index], a.correction[index],
                                          a.inverse_sensitivity[a.per_slice ? index : voxel], a.mean_sensitivity[index],
                                          prior_sums<float>(penalty, a.grid, a.padded + a.grid.index(voxel, slice))});
    a.image[index] = updated.activity;
    if (updated.held) {
      a.held[slice] = 1;  // Every thread that writes it writes the same.
    }
  }
};

}  // namespace osem::cuda
