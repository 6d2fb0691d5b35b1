// The integral of mu from each voxel to the detector.
#include <numbers>

#include "projector/cuda/launch.cuh"
#include "projector/tables/cuda/kernels.hpp"

namespace osem::cuda {
namespace {

constexpr int block_threads = 256;
constexpr float most_code = 65535;
/// Next to nothing gets through more than this, and codes for it would be too coarse for the rest of their column.
constexpr float deepest_integral = 20;

/// A warp owns a column.
__global__ void highest_kernel(const float* image, ImageLayout layout, float* highest) {
  await_previous_kernel();
  float most = 0;
  for (int slice = threadIdx.x; slice < layout.slices; slice += warp_lanes) {
    most = fmaxf(most, image[Index{blockIdx.x} * layout.pitch + slice]);
  }
  for (int distance = 1; distance < warp_lanes; distance *= 2) {
    most = fmaxf(most, __shfl_xor_sync(whole_warp, most, distance));
  }
  if (threadIdx.x == 0) {
    highest[blockIdx.x] = most;
  }
}

__device__ int view_of(const AttenuationArguments& a) {
  return a.order != nullptr ? a.order[a.first_slot + blockIdx.y] : a.first_slot + blockIdx.y;
}

__device__ Index column_of(const AttenuationArguments& a, int voxel) {
  return a.first_column + Index{blockIdx.y} * a.rays.nx * a.rays.ny + voxel;
}

/// A thread owns a column in one view. No slice's integral is above that of the columns' highest values.
__global__ void __launch_bounds__(block_threads) step_kernel(const AttenuationArguments a) {
  await_previous_kernel();
  if (const int voxel = blockIdx.x * block_threads + threadIdx.x; voxel < a.rays.nx * a.rays.ny) {
    float bound = 0;
    a.rays.trace(view_of(a), voxel, [&](int crossed, float length_cm) { bound = fmaf(a.highest_mu[crossed], length_cm, bound); });
    a.coded.steps[column_of(a, voxel)] = fminf(bound, deepest_integral) * (std::numbers::log2e_v<float> / most_code);
  }
}

/// A block takes a tile of voxels in one view, whose rays run side by side and so share mu through the L1 cache. A
/// thread owns `Packs` runs of slices, which lie evenly along its column.
template <int Width, int Packs>
__global__ void __launch_bounds__(block_threads) attenuation_kernel(const AttenuationArguments a) {
  await_previous_kernel();
  const int view = view_of(a);
  const int threads = a.pitch / (Width * Packs);
  for (int item = threadIdx.x; item < tile_places * threads; item += block_threads) {
    const int voxel = a.tiles.voxel(blockIdx.x, item / threads);
    if (voxel < 0) {
      continue;
    }
    const int slice = item % threads * Width;
    Pack<Width> integrals[Packs] = {};
    a.rays.trace(view, voxel, [&](int crossed, float length_cm) {
      const float* mu = element(a.mu + slice, crossed, a.pitch * sizeof(float));
#pragma unroll
      for (int pack = 0; pack < Packs; ++pack) {
        integrals[pack].add(Pack<Width>::load(mu + pack * threads * Width), length_cm);
      }
    });
    const float step = a.factors == nullptr ? a.coded.steps[column_of(a, voxel)] : 0;
    const float codes_per_unit = step > 0 ? std::numbers::log2e_v<float> / step : 0;
#pragma unroll
    for (int pack = 0; pack < Packs; ++pack) {
      const Index index = column_of(a, voxel) * a.pitch + slice + pack * threads * Width;
      float* const values = integrals[pack].values;
      if (a.factors != nullptr) {
#pragma unroll
        for (int i = 0; i < Width; ++i) {
          values[i] = expf(-values[i]);
        }
        integrals[pack].store(a.factors + index);
      } else if constexpr (Width == 4) {
        const auto code = [&](int i) { return static_cast<std::uint16_t>(__float2uint_rn(fminf(values[i] * codes_per_unit, most_code))); };
        *reinterpret_cast<ushort4*>(a.coded.codes + index) = {code(0), code(1), code(2), code(3)};
      }
    }
  }
}

}  // namespace

void find_highest(const float* image, ImageLayout layout, float* highest, Stream stream) {
  launch(highest_kernel, layout.voxels, warp_lanes, stream, image, layout, highest);
}

void compute_attenuation(const AttenuationArguments& arguments, Index views, Stream stream) {
  if (arguments.factors == nullptr) {
    launch(step_kernel, dim3(blocks_for(arguments.rays.nx * arguments.rays.ny, block_threads), static_cast<unsigned>(views)), block_threads, stream, arguments);
  }
  const int pitch = arguments.pitch;
  launch(pitch % 4 != 0 ? attenuation_kernel<1, 1> : pitch % 8 != 0 || tune("AV", 0) == 1 ? attenuation_kernel<4, 1> : tune("AV", 0) == 2 ? attenuation_kernel<4, 4> : attenuation_kernel<4, 2>,
         dim3(arguments.tiles.count(), static_cast<unsigned>(views)), block_threads, stream, arguments);
}

}  // namespace osem::cuda
