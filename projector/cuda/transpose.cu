// Between C order and the GPU's.
#include <array>

#include "projector/cuda/launch.cuh"

namespace osem::cuda {
namespace {

constexpr int block_threads = 256;
constexpr int block_rows = block_threads / warp_lanes;

/// A block turns 32 voxels of 32 slices in shared memory, so that both its reads and its writes are coalesced.
template <bool Interleave>
__global__ void transpose_kernel(const float* from, float* to, ImageLayout layout) {
  __shared__ SharedMemory<float[warp_lanes][warp_lanes + 1]> tile;
  const auto move = [&](bool in_stack, bool reading) {
    for (int row = threadIdx.y; row < warp_lanes; row += block_rows) {
      const int v = in_stack ? threadIdx.x : row;
      const int z = in_stack ? row : threadIdx.x;
      const Index voxel = blockIdx.x * warp_lanes + v;
      const Index slice = blockIdx.y * warp_lanes + z;
      const Index index = in_stack ? slice * layout.voxels + voxel : voxel * layout.pitch + slice;
      const bool inside = voxel < layout.voxels && slice < (in_stack ? layout.slices : layout.pitch);
      if (reading) {
        tile[v][z] = inside ? from[index] : 0;
      } else if (inside) {
        to[index] = tile[v][z];
      }
    }
  };
  await_previous_kernel();
  move(Interleave, true);
  __syncthreads();
  move(!Interleave, false);
}

template <bool Interleave>
void transpose(const float* from, float* to, ImageLayout layout, Stream stream) {
  const dim3 blocks(blocks_for(layout.voxels, warp_lanes), blocks_for(layout.pitch, warp_lanes));
  launch(transpose_kernel<Interleave>, blocks, dim3(warp_lanes, block_rows), stream, from, to, layout);
}

}  // namespace

void interleave(const float* stack, float* image, ImageLayout layout, Stream stream) {
  transpose<true>(stack, image, layout, stream);
}

void deinterleave(const float* image, float* stack, ImageLayout layout, Stream stream) {
  transpose<false>(image, stack, layout, stream);
}

const void* any_kernel() { return reinterpret_cast<const void*>(transpose_kernel<true>); }

}  // namespace osem::cuda
