// Forward projection that attenuates and blurs each column on its way, so that no view's image is ever stored.
#include "projector/tables/cuda/separable.cuh"

namespace osem::cuda {
namespace {

/// Rows of sums that the teams add up at once.
constexpr int reduced_rows = 10;

template <int Reach, int Batch>
union RayStage {
  struct {
    Quad columns[2][Batch][line_quads(Reach)];
    Quad weights[2][most_teams][Batch][outward_quads(Reach)];
  } steps;
  Quad sums[reduced_rows][most_threads];
};

/// A block owns a ray in one view, and its teams take turns along it, a few voxels a step. A thread keeps its slices of
/// all the ray's bins in registers. A step's columns are fetched during the step before.
/// It reads each voxel's column and attenuation once.
template <int Reach, int Batch, int Blocks>
__global__ void __launch_bounds__(most_threads, Blocks) ray_kernel(const RayArguments a, const Teams teams) {
  __shared__ SharedMemory<RayStage<Reach, Batch>> stage;
  const Member<Reach> me(teams, a.layout);
  const int view = blockIdx.x;
  // The middle of a detector usually has the longest rays, so its blocks start first.
  const int number = blockIdx.y % 2 == 0 ? a.ray_count / 2 + blockIdx.y / 2 : a.ray_count / 2 - 1 - blockIdx.y / 2;
  const Ray ray = a.rays[view * a.ray_count + number];
  if (ray.reach < 0) {
    await_previous_kernel();
    return;
  }
  const RayEntry* const entries = a.entries + Index{view} * a.layout.voxels;
  const CodedView codes(a, a.order != nullptr ? a.order[view] : view, me.slice);
  const float* const image = a.image + me.slice;
  const int stride = teams.count * Batch;

  // Past the ray's end a step takes other voxels, with weights of 0.
  Quad activity[Batch];
  CodedQuad attenuation[Batch];
  const auto fetch_columns = [&](const RayEntry* own) {
#pragma unroll
    for (int b = 0; b < Batch; ++b) {
      const int voxel = __ldg(&own[b].voxel);
      activity[b] = Quad::load_once(element(image, voxel, a.layout.pitch * sizeof(float)));
      attenuation[b].load(a, codes, voxel);
    }
  };
  const auto fetch_weights = [&](int side, int first) {
    // Lanes take turns at the voxels.
#pragma unroll
    for (int round = 0; round < Batch * outward_quads(Reach); round += least_team) {
      const int b = (round + me.rank) % Batch;
      const int quad = (round + me.rank) / Batch;
      const int index = first + me.team * Batch + b;
      const int row = index < ray.end ? __ldg(&entries[index].in_plane) : 0;
      start_copy(&stage.steps.weights[side][me.team][b][0] + quad, element(a.in_plane, row + quad, sizeof(Quad)), me.rank < least_team && quad < outward_quads(Reach));
    }
    end_copy_group();
  };

  // Loading the entries brings them into the L1 cache.
  for (int index = ray.begin + 2 * threadIdx.x; index < ray.end + stride; index += 2 * blockDim.x) {
    keep_order(__ldg(&entries[index].reach));
  }
  fetch_weights(0, ray.begin);
#pragma unroll
  for (int line = 0; line < 2 * Batch; ++line) {
    me.clear_halos(stage.steps.columns[line / Batch][line % Batch], teams);
  }
  await_previous_kernel();
  fetch_columns(entries + ray.begin + me.team * Batch);

  Quad sums[2 * Reach + 1] = {};
  int side = 0;
#pragma unroll 1
  for (int first = ray.begin; first < ray.end; first += stride, side ^= 1) {
    const RayEntry* const mine = entries + first + me.team * Batch;
    const int wanted = __ldg(&entries[min(first + stride, ray.end) - 1].reach);
    Quad own[Batch];
#pragma unroll
    for (int i = 0; i < 4 * Batch; ++i) {
      own[i / 4].values[i % 4] = activity[i / 4].values[i % 4] * attenuation[i / 4].factor(i % 4);
    }
    me.trim(own);
#pragma unroll
    for (int b = 0; b < Batch; ++b) {
      stage.steps.columns[side][b][me.cell] = own[b];
    }
    if (first + stride < ray.end) {
      fetch_columns(mine + stride);
    }
    const float4* spreads[Batch];
#pragma unroll
    for (int b = 0; b < Batch; ++b) {
      spreads[b] = element(reinterpret_cast<const float4*>(a.axial), __ldg(&mine[b].axial));
    }
    await_copies<0>();
    __syncthreads();
    fetch_weights(side ^ 1, first + stride);
    with_size<Reach>(wanted, [&](auto size) {
#pragma unroll
      for (int b = 0; b < Batch; ++b) {
        const Quad blurred = blur<size.value, -1>(Batch > 2 ? stage.steps.columns[side][b][me.cell] : own[b], &stage.steps.columns[side][b][me.cell], spreads[b]);
#pragma unroll
        for (int quad = 0; quad < outward_quads(size.value); ++quad) {
          const Quad weights = stage.steps.weights[side][me.team][b][quad];
#pragma unroll
          for (int index = 4 * quad; index < std::min(4 * quad + 4, 2 * size.value + 1); ++index) {
            sums[index].add(blurred, weights.values[index % 4]);
          }
        }
      }
    });
  }

  await_copies<0>();
  float* const out = a.sums + Index{view * a.ray_count + number} * (2 * Reach + 1) * a.layout.pitch + me.slice;
#pragma unroll
  for (int first = 0; first <= 2 * Reach; first += reduced_rows) {
    if (first > 2 * ray.reach) {
      break;
    }
    __syncthreads();
#pragma unroll
    for (int row = 0; row < min(reduced_rows, 2 * Reach + 1 - first); ++row) {
      stage.sums[row][threadIdx.x] = sums[first + row];
    }
    __syncthreads();
#pragma unroll 1
    for (int row = me.team; me.stores && row < min(reduced_rows, 2 * ray.reach + 1 - first); row += teams.count) {
      Quad total = stage.sums[row][me.rank];
#pragma unroll
      for (int team = 1; team < most_teams; ++team) {
        total.add(team < teams.count ? stage.sums[row][team * teams.threads + me.rank] : Quad{});
      }
      total.store(out + (first + row) * a.layout.pitch);
    }
  }
}

/// A warp owns a ray.
__global__ void thinning_kernel(const ThinningArguments a) {
  const Index slot = blockIdx.x / a.ray_count;
  const Ray ray = a.rays[blockIdx.x];
  await_previous_kernel();
  int end = ray.begin;
  int reach = -1;
  for (int first = ray.begin; first < ray.end; first += warp_lanes) {
    const int index = first + threadIdx.x;
    const RayEntry entry = a.entries[slot * a.voxels + min(index, ray.end - 1)];
    const bool is_kept = index < ray.end && a.kept[entry.voxel] != 0;
    const unsigned kept = __ballot_sync(whole_warp, is_kept);
    if (is_kept) {
      a.new_entries[slot * a.voxels + end + __popc(kept & ((1U << threadIdx.x) - 1))] = entry;
    }
    end += __popc(kept);
    reach = kept != 0 ? __shfl_sync(whole_warp, entry.reach, warp_lanes - 1 - __clz(kept)) : reach;
  }
  if (threadIdx.x == 0) {
    a.new_rays[blockIdx.x] = {ray.begin, end, reach};
  }
}

}  // namespace

void forward_rays(const RayArguments& arguments, Stream stream) {
  const Teams teams(arguments.layout.pitch, arguments.reach, tune("FT", 4));
  const int variant = tune("FV", 0);
  launch(kernel_for(arguments.reach, [&](auto reach) { constexpr int r = reach.value;
      if constexpr (r == 9) return variant == 0 ? ray_kernel<r, 2, 2> : variant == 1 ? ray_kernel<r, 2, 3> : ray_kernel<r, 4, 2>;
      else return variant == 0 ? ray_kernel<r, 2, r == 12 ? 2 : 1> : ray_kernel<r, 4, 1>; }),
         dim3(arguments.views, arguments.ray_count, teams.chunks), teams.count * teams.threads, stream, arguments, teams);
}

void thin_rays(const ThinningArguments& arguments, Index slots, Stream stream) {
  launch(thinning_kernel, static_cast<unsigned>(slots * arguments.ray_count), warp_lanes, stream, arguments);
}

}  // namespace osem::cuda
