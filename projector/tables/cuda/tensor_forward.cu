// Forward projection on tensor cores: [slices x 16 voxels] times [16 voxels x 24 bins], step by step along a stretch.
#include "projector/tables/cuda/tensor_core.cuh"

namespace osem::cuda {
namespace {

constexpr int block_warps = narrow_window_warps;
constexpr int bin_tiles = window_bins / 8;
constexpr int tile_slices = 16;
constexpr int most_tiles = 8;
/// Voxels are copied in lines of 128 bytes.
constexpr int line_slices = 32;

/// A warp's part of shared memory: first the voxels of a step, then its sums for 8 bins.
template <int Tiles>
union alignas(16) Stage {
  static constexpr int lines = (Tiles + 1) / 2;
  /// Within a line, the 32-byte quarters are swizzled by the voxel, so that four voxels' reads meet no bank twice.
  float voxels[lines][step_voxels][line_slices];
  float sums[8][Tiles * tile_slices + 4];
};

/// Adds a stretch to a warp's sums, which are {slice 2g: bins 2t, 2t + 1; slice 2g + 1: the same} for each tile.
/// Voxels and weights are fetched a step before their use, and entries two steps before.
template <int Tiles, bool LongSum>
__device__ void sum_stretch(const ForwardArguments& a, int view, Stretch stretch, int bin, int slice,
                            Stage<Tiles>& stage, Pack<4> (&sums)[Tiles][bin_tiles]) {
  const int lane = threadIdx.x % warp_lanes;
  const int g = lane / 4;
  const int t = lane % 4;
  const auto* weights = reinterpret_cast<const std::uint32_t*>(a.weights) + bin + g;
  // To copy, a quarter-warp takes one line of a voxel.
  const int copied_voxel = lane / 8;
  const int copied_slice = lane % 8 * 4;
  const float* image = a.image + view * a.view_stride + slice + copied_slice;
  const ForwardEntry* entries = a.entries + Index{view} * a.voxels;
  const int slices_left = a.pitch - slice - copied_slice;

  ForwardEntry entry;
  const float* rows[4];
  std::uint32_t next_weights[bin_tiles][4];
  const auto fetch_entry = [&](int index) { entry = entries[min(index + lane % step_voxels, stretch.end - 1)]; };
  const auto fetch_weights = [&](int index) {
    // Past the stretch's end the last voxel is repeated, with the zeros that the weights start with.
    const int origin = index + lane % step_voxels < stretch.end ? entry.origin : -bin;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      rows[i] = element(image, __shfl_sync(whole_warp, entry.voxel, 4 * i + copied_voxel), a.pitch * sizeof(float));
      const std::uint32_t* band = element(weights, __shfl_sync(whole_warp, origin, 4 * i + t));
#pragma unroll
      for (int tile = 0; tile < bin_tiles; ++tile) {
        next_weights[tile][i] = __ldg(band + 8 * tile);
      }
    }
  };
  const auto fetch_line = [&](int line, bool wanted) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      start_copy(&stage.voxels[line][4 * i + copied_voxel][copied_slice ^ 8 * copied_voxel],
                 rows[i] + line * line_slices, wanted && line * line_slices < slices_left);
    }
    end_copy_group();
  };

  prefetch(entries + min(stretch.begin + lane * step_voxels, stretch.end - 1));
  fetch_entry(stretch.begin);
  fetch_weights(stretch.begin);
  fetch_entry(stretch.begin + step_voxels);
  await_previous_kernel();
#pragma unroll
  for (int line = 0; line < stage.lines; ++line) {
    fetch_line(line, true);
  }

#pragma unroll 1
  for (int next = stretch.begin + step_voxels; next < stretch.end + step_voxels; next += step_voxels) {
    SplitQuad right[bin_tiles];
#pragma unroll
    for (int tile = 0; tile < bin_tiles; ++tile) {
      const std::uint32_t* w = next_weights[tile];
      right[tile] = make_quad(w[0], w[1], w[2], w[3]);
    }
    fetch_weights(next);
    fetch_entry(next + step_voxels);
#pragma unroll
    for (int line = 0; line < stage.lines; ++line) {
      await_copies<Stage<Tiles>::lines - 1>();
      __syncwarp();
      Pack<2> x[2][4];
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        x[i / 4][i % 4] = Pack<2>::load(&stage.voxels[line][i % 4 * 4 + t][(i / 4 * tile_slices + 2 * g) ^ 8 * t]);
      }
      __syncwarp();
      fetch_line(line, next < stretch.end);
#pragma unroll
      for (int tile = 2 * line; tile < std::min(Tiles, 2 * line + 2); ++tile) {
        const auto split = [&](int k) {
          const Pack<2>* four = x[tile % 2];
          return split_quad(four[0].values[k], four[1].values[k], four[2].values[k], four[3].values[k]);
        };
        const SplitQuad upper = split(0);
        const SplitQuad lower = split(1);
#pragma unroll
        for (int bins = 0; bins < bin_tiles; ++bins) {
          multiply_add<LongSum>(upper, lower, right[bins], sums[tile][bins]);
        }
      }
    }
  }
}

/// A warp keeps a window of up to 128 slices in registers, and gathers its voxels through shared memory. With narrow
/// bands, the block's four warps share one window's stretch and reduce in shared memory, in a fixed order, and each
/// voxel is read once a view. With wide bands they take four neighbouring windows.
template <int Tiles, bool LongSum>
__global__ void __launch_bounds__(block_warps* warp_lanes, 3) tensor_kernel(const ForwardArguments a, bool wide) {
  __shared__ SharedMemory<Stage<Tiles>[block_warps]> stages;
  const int warp = uniform(threadIdx.x / warp_lanes);
  const int lane = threadIdx.x % warp_lanes;
  const int view = blockIdx.x % a.views;
  const int slice = blockIdx.x / a.views * Tiles * tile_slices;
  // The middle of a detector usually has the longest stretches, so its blocks start first.
  const int place = blockIdx.y % 2 == 0 ? gridDim.y / 2 + blockIdx.y / 2 : gridDim.y / 2 - 1 - blockIdx.y / 2;
  const int window = wide ? place * block_warps + warp : place;
  const bool exists = window < a.windows.count;

  Stretch stretch = exists ? a.stretches[(Index{view} * a.regions + blockIdx.z) * a.windows.count + window] : Stretch{};
  stretch = {uniform(stretch.begin), uniform(stretch.end)};
  if (a.skips_empty && stretch.begin == stretch.end) {
    await_previous_kernel();
    return;
  }
  if (!wide) {
    const int steps = (stretch.end - stretch.begin + step_voxels - 1) / step_voxels;
    stretch = {stretch.begin + steps * warp / block_warps * step_voxels,
               min(stretch.end, stretch.begin + steps * (warp + 1) / block_warps * step_voxels)};
  }

  Pack<4> sums[Tiles][bin_tiles] = {};
  if (stretch.begin < stretch.end) {
    sum_stretch<Tiles, LongSum>(a, view, stretch, a.windows.origin + window * a.windows.stride, slice, stages[warp],
                                sums);
  } else {
    await_previous_kernel();
  }

  // A warp stores whole rows: a narrow window's rows in turn, or all of its own window's.
  const Index columns = Index{a.views} * a.pitch;
  float* out = a.sums + (Index{blockIdx.z} * a.windows.count + window) * window_bins * columns + view * a.pitch + slice;
  const bool stores = exists && 4 * lane < Tiles * tile_slices && slice + 4 * lane < a.pitch;
#pragma unroll
  for (int bins = 0; bins < bin_tiles; ++bins) {
#pragma unroll
    for (int i = 0; i < 2 * Tiles; ++i) {
      const float* sum = sums[i / 2][bins].values + i % 2;
      Pack<2>{sum[0], sum[2]}.store(&stages[warp].sums[lane % 4 * 2 + i % 2][i / 2 * tile_slices + lane / 4 * 2]);
    }
    __syncthreads();
    for (int row = wide ? 0 : warp; stores && row < 8; row += wide ? 1 : block_warps) {
      Pack<4> total = Pack<4>::load(&stages[wide ? warp : 0].sums[row][4 * lane]);
      if (!wide) {
#pragma unroll
        for (int other = 1; other < block_warps; ++other) {
          total.add(Pack<4>::load(&stages[other].sums[row][4 * lane]));
        }
      }
      total.store(out + (8 * bins + row) * columns + 4 * lane);
    }
    __syncthreads();
  }
}

template <bool LongSum>
constexpr auto kernels = kernel_widths<most_tiles>([](auto tiles) { return tensor_kernel<tiles.value, LongSum>; });

}  // namespace

void forward_tensor(const ForwardArguments& arguments, ForwardKind kind, Stream stream) {
  const bool wide = kind == ForwardKind::tensor_wide;
  const Index all_tiles = arguments.pitch / tile_slices;
  const unsigned slice_blocks = blocks_for(all_tiles, most_tiles);
  const dim3 blocks(arguments.views * slice_blocks, blocks_for(arguments.windows.count, wide ? block_warps : 1),
                    arguments.regions);
  const auto& widths = arguments.long_sums ? kernels<true> : kernels<false>;
  launch(widths[divide_up(all_tiles, slice_blocks) - 1], blocks, block_warps * warp_lanes, stream, arguments, wide);
}

}  // namespace osem::cuda
