// The end of every back projection, with the EM update fused in before its only store.
#pragma once

#include "projector/cuda/launch.cuh"
#include "projector/tables/cuda/kernels.hpp"

namespace osem::cuda {

/// A tile's voxel, counted through all of a launch's images, of which blockIdx.z is this block's; or -1.
__device__ inline int sink_voxel(const BackArguments& a, int tile, int place) {
  const int voxel = a.tiles.voxel(tile, place);
  return voxel < 0 ? voxel : static_cast<int>(blockIdx.z) * a.voxels + voxel;
}

/// sums[i][j] belongs to voxels[i], from slice `slice + j * slice_step` on. A voxel of -1, and slices past the pitch,
/// are dropped. All the loads come before the first store, so that they are in flight together.
template <int Voxels, int Packs, int Width>
__device__ void store_sums(const ImageSink& sink, Pack<Width> (&sums)[Voxels][Packs], const int (&voxels)[Voxels],
                           int slice, int slice_step, int pitch) {
  const auto for_each = [&](auto visit) {
#pragma unroll
    for (int i = 0; i < Voxels; ++i) {
#pragma unroll
      for (int j = 0; j < Packs; ++j) {
        const bool exists = voxels[i] >= 0 && slice + j * slice_step < pitch;
        visit(sums[i][j], max(voxels[i], 0), exists ? Index{voxels[i]} * pitch + slice + j * slice_step : 0, exists);
      }
    }
  };
  const auto update = [&](Pack<Width>& sum, Index index, bool exists, auto inverse) {
    const auto activity = exists ? Pack<Width>::load(sink.image + index) : Pack<Width>{};
#pragma unroll
    for (int k = 0; k < Width; ++k) {
      sum.values[k] = em_update(activity.values[k], sum.values[k], inverse(k));
    }
  };

  if (sink.carried != nullptr) {
    for_each([&](Pack<Width>& sum, int, Index index, bool exists) {
      sum.add(exists ? Pack<Width>::load(sink.carried + index) : Pack<Width>{});
    });
  }
  if (sink.inverse_sensitivity != nullptr && sink.per_slice) {
    for_each([&](Pack<Width>& sum, int, Index index, bool exists) {
      const auto inverse = Pack<Width>::load(sink.inverse_sensitivity + index);
      update(sum, index, exists, [&](int k) { return inverse.values[k]; });
    });
  } else if (sink.inverse_sensitivity != nullptr) {
    for_each([&](Pack<Width>& sum, int voxel, Index index, bool exists) {
      const float inverse = sink.inverse_sensitivity[voxel];
      update(sum, index, exists, [&](int) { return inverse; });
    });
  }
  for_each([&](const Pack<Width>& sum, int, Index index, bool exists) {
    if (exists) {
      sum.store(sink.image + index);
    }
  });
}

}  // namespace osem::cuda
