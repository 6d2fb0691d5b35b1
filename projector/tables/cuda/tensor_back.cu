// Back projection on tensor cores: [32 voxels x 16 bins] times [16 bins x slices], step by step along a tile's window.
#include "projector/tables/cuda/image_sink.cuh"
#include "projector/tables/cuda/tensor_core.cuh"

namespace osem::cuda {
namespace {

constexpr int block_warps = 4;
/// Two products of 8 slices give a thread four neighbouring slices, so a warp's slices come in groups of 16.
constexpr int group_slices = 16;
constexpr int most_groups = most_back_slices / group_slices;

/// A tile's part of the plan, for all the views of the pass.
struct alignas(16) TilePlan {
  QuadBand bands[most_pass_views][tile_places];
  TileWindow windows[most_pass_views];
};

/// Fills the warp's plan, and returns its number of steps.
__device__ int load_plan(const BackArguments& a, int tile, TilePlan& plan) {
  const int lane = threadIdx.x % warp_lanes;
  const Index first_tile = Index{blockIdx.z} * a.tiles.count() + tile;
  const BackEntry* entries = a.entries + first_tile * tile_places + lane;
  int steps = 0;
  if (lane < a.views) {
    const TileWindow window = a.windows[first_tile + Index{lane} * a.tiles.count()];
    plan.windows[lane] = window;
    steps = window.steps();
  }
  BackEntry own[most_pass_views];
#pragma unroll
  for (int view = 0; view < most_pass_views; ++view) {
    own[view] = view < a.views ? entries[Index{view} * a.tiles.count() * tile_places] : BackEntry{};
  }
#pragma unroll
  for (int view = 0; view < most_pass_views; ++view) {
    const auto [row, first] = own[view];
    plan.bands[view][lane] = QuadBand::of(row, first, a.row_stride);
  }
  __syncwarp();
  for (int distance = 1; distance < warp_lanes; distance *= 2) {
    steps += __shfl_xor_sync(whole_warp, steps, distance);
  }
  return uniform(steps);
}

/// A warp owns a tile of 32 voxels and up to 112 slices, whose sums stay in registers through all the views. The
/// operands are stored as the tensor cores take them, so they go straight to registers, ahead of their use.
/// Neighbouring tiles share theirs through the L1 cache.
template <int Groups, bool LongSum>
__global__ void __launch_bounds__(block_warps* warp_lanes, Groups <= 4 ? 3 : 2) tensor_kernel(const BackArguments a) {
  __shared__ SharedMemory<TilePlan[block_warps]> plans;
  const int warp = uniform(threadIdx.x / warp_lanes);
  const int g = threadIdx.x % warp_lanes / 4;
  const int t = threadIdx.x % 4;
  const int tile = blockIdx.x * block_warps + warp;
  const int slice = blockIdx.y * Groups * group_slices;
  if (tile >= a.tiles.count()) {
    await_previous_kernel();
    return;
  }
  TilePlan& plan = plans[warp];
  const int steps = load_plan(a, tile, plan);

  // The step that is being fetched. After the last one, the last view starts again, and is not used.
  int view = -1;
  TileWindow rest{0, 0};
  SplitQuad next_weights[4];
  const SplitQuad* row = nullptr;
  const auto advance = [&] {
    const bool ended = rest.first_quad + step_quads >= rest.end_quad;
    view = min(view + (ended ? 1 : 0), a.views - 1);
    rest = ended ? plan.windows[view] : TileWindow{rest.first_quad + step_quads, rest.end_quad};
    const int quad = rest.first_quad + t;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      next_weights[i] = load_now(a.weight_quads + plan.bands[view][4 * g + i].index(quad, a.row_stride));
    }
    row = reinterpret_cast<const SplitQuad*>(a.sinograms.values) +
          ((blockIdx.z + view) * a.sinograms.view_stride + quad_offset(quad, slice + g, a.sinograms.bin_stride));
  };

  advance();
  await_previous_kernel();
  // Each half of the slices is fetched while the other half is multiplied.
  SplitQuad right[2 * Groups];
  const auto fetch = [&](int part) { right[part] = load_now(row + quad_offset(0, 8 * part, 0)); };
#pragma unroll
  for (int part = 0; part < Groups; ++part) {
    fetch(part);
  }

  Pack<4> products[2][2 * Groups] = {};
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    const SplitQuad left[4] = {next_weights[0], next_weights[1], next_weights[2], next_weights[3]};
#pragma unroll
    for (int half = 0; half < 2; ++half) {
#pragma unroll
      for (int part = 0; part < Groups; ++part) {
        fetch((1 - half) * Groups + part);
      }
      if (half == 0) {
        advance();
      }
#pragma unroll
      for (int part = half * Groups; part < (half + 1) * Groups; ++part) {
        multiply_add<LongSum>(left[0], left[1], right[part], products[0][part]);
        multiply_add<LongSum>(left[2], left[3], right[part], products[1][part]);
      }
      keep_order(rest.end_quad + half);
    }
  }

  int voxels[4];
  Pack<4> sums[4][Groups];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    voxels[i] = sink_voxel(a, tile, 4 * g + i);
#pragma unroll
    for (int k = 0; k < 4 * Groups; ++k) {
      sums[i][k / 4].values[k % 4] = products[i / 2][k / 2].values[i % 2 * 2 + k % 2];
    }
  }
  store_sums(a.sink, sums, voxels, slice + 4 * t, group_slices, a.pitch);
}

template <bool LongSum>
constexpr auto kernels = kernel_widths<most_groups>([](auto groups) { return tensor_kernel<groups.value, LongSum>; });

}  // namespace

void back_tensor(const BackArguments& arguments, Stream stream) {
  const Index all_groups = arguments.pitch / group_slices;
  const dim3 blocks(blocks_for(arguments.tiles.count(), block_warps), blocks_for(all_groups, most_groups),
                    arguments.images);
  const auto& widths = arguments.long_sums ? kernels<true> : kernels<false>;
  launch(widths[divide_up(all_groups, blocks.y) - 1], blocks, block_warps * warp_lanes, stream, arguments);
}

}  // namespace osem::cuda
