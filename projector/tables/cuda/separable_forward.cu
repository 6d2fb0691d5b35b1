// Forward projection that attenuates and blurs each column on its way, so that no view's image is ever stored.
#include "projector/tables/cuda/separable.cuh"

namespace osem::cuda {
namespace {

/// Rows of sums that the teams add up at once.
constexpr int reduced_rows = 5;
constexpr int ray_teams = 2;
/// A step's entries are fetched so many steps ahead, and its columns are called into the L2 cache two steps later.
constexpr int lead = 6;
constexpr unsigned listed_steps = 8;

template <int Reach>
union RayStage {
  struct {
    Quad columns[2][line_quads(Reach)];
    Quad weights[2][ray_teams][2 * outward_quads(Reach)];  ///< In the plane, then along the axis.
    RayEntry entries[listed_steps][ray_teams];
  } steps;
  Quad sums[reduced_rows][most_threads];
};

/// Adds up the teams' sums, in a fixed order, for the bins that the ray reaches.
template <int Reach>
__device__ void store_rows(const Quad (&sums)[2 * Reach + 1], int reach, const Teams& teams, const Member<Reach>& me,
                           RayStage<Reach>& stage, float* out, int pitch) {
#pragma unroll
  for (int first = 0; first <= 2 * Reach; first += reduced_rows) {
    if (first > 2 * reach) {
      break;
    }
    __syncthreads();
#pragma unroll
    for (int row = 0; row < min(reduced_rows, 2 * Reach + 1 - first); ++row) {
      stage.sums[row][threadIdx.x] = sums[first + row];
    }
    __syncthreads();
#pragma unroll 1
    for (int row = me.team; me.stores && row < min(reduced_rows, 2 * reach + 1 - first); row += teams.count) {
      Quad total = stage.sums[row][me.rank];
      total.add(teams.count > 1 ? stage.sums[row][teams.threads + me.rank] : Quad{});
      total.store(out + (first + row) * pitch);
    }
  }
}

/// A block owns a ray in one view, and its teams take turns along it, a voxel each a step. A thread keeps its slices of
/// all the ray's bins in registers. It reads each voxel's column and attenuation once, during the step before.
template <int Reach>
__global__ void __launch_bounds__(most_threads, Reach <= 9    ? 3
                                                : Reach <= 12 ? 2
                                                              : 1) ray_kernel(const RayArguments a, const Teams teams) {
  constexpr int quads = outward_quads(Reach);
  static_assert(2 * quads <= least_team);
  __shared__ SharedMemory<RayStage<Reach>> stage;
  auto& [columns, weights, listed] = stage.steps;
  const Member<Reach> me(teams, a.layout);
  const int view = blockIdx.x;
  // The middle of a detector usually has the longest rays, so its blocks start first.
  const int number = blockIdx.y % 2 == 0 ? a.ray_count / 2 + blockIdx.y / 2 : a.ray_count / 2 - 1 - blockIdx.y / 2;
  const Ray ray = a.rays[view * a.ray_count + number];
  if (ray.reach < 0) {
    await_previous_kernel();
    return;
  }
  const RayEntry* const entries = a.entries + Index{view} * a.layout.voxels + ray.begin;
  const int length = ray.end - ray.begin;
  const int stored_view = a.order != nullptr ? a.order[view] : view;
  const std::uint16_t* const codes = first_codes(a, stored_view, me.slice);
  const float* const steps = a.attenuation.steps + Index{a.attenuated * stored_view} * a.layout.voxels;
  const float* const image = a.image + me.slice;

  // Past the ray's end a step takes its last voxel again, with weights of 0.
  const auto entry = [&](int step) -> RayEntry& { return listed[step % listed_steps][me.team]; };
  const auto fetch_entry = [&](int step) {
    start_copy(&entry(step), element(entries, min(step * teams.count + me.team, length - 1)), me.rank == 0);
  };
  const auto weight_quad = [&](int step) {
    const int row = (&entry(step).in_plane)[me.rank < quads ? 0 : 1];
    return (step * teams.count + me.team < length ? row : 0) + (me.rank < quads ? me.rank : me.rank - quads);
  };
  const auto fetch_weights = [&](int side, int quad) {
    start_copy(weights[side][me.team] + me.rank, element(a.weights, quad, sizeof(Quad)), me.rank < 2 * quads);
    end_copy_group();
  };
  const auto prefetch_column = [&](int voxel) {
    prefetch(element(image, voxel, a.layout.pitch * sizeof(float)));
    prefetch(element(codes, voxel, a.attenuated * a.layout.pitch * 2));
  };
  Quad activity;
  CodedQuad attenuation;
  float scale;
  const auto fetch_column = [&](int voxel) {
    activity = Quad::load_once(element(image, voxel, a.layout.pitch * sizeof(float)));
    attenuation.load(a, codes, voxel);
    scale = *element(steps, voxel, a.attenuated * sizeof(float));
  };

  for (int step = 0; step < lead; ++step) {
    fetch_entry(step);
  }
  end_copy_group();
  me.clear_halos(columns[0], teams);
  me.clear_halos(columns[1], teams);
  await_copies<0>();
  __syncthreads();
  for (int step = 0; step < lead - 2; ++step) {
    prefetch_column(entry(step).voxel);
  }
  fetch_weights(0, weight_quad(0));
  await_previous_kernel();
  fetch_column(entry(0).voxel);

  Quad sums[2 * Reach + 1] = {};
#pragma unroll 1
  for (int step = 0; step * teams.count < length; ++step) {
    const int side = step & 1;
    const int next_voxel = entry(step + 1).voxel;
    const int later_voxel = entry(step + lead - 2).voxel;
    const int next_quad = weight_quad(step + 1);
    const int reach = listed[step % listed_steps][teams.count - 1].reach;
    Quad own[1];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      own[0].values[i] = activity.values[i] * attenuation.factor(i, scale);
    }
    me.trim(own);
    columns[side][me.cell] = own[0];
    fetch_column(next_voxel);
    prefetch_column(later_voxel);
    await_copies<0>();
    __syncthreads();
    fetch_entry(step + lead);
    fetch_weights(side ^ 1, next_quad);
    with_size<Reach>(reach, [&](auto size) {
      const Quad* const in_plane = weights[side][me.team];
      const Quad blurred = blur<size.value, -1>(own[0], &columns[side][me.cell], in_plane + quads);
      Quad four;
#pragma unroll
      for (int index = 0; index <= 2 * size.value; ++index) {
        four = index % 4 == 0 ? in_plane[index / 4] : four;
        sums[index].add(blurred, four.values[index % 4]);
      }
    });
  }
  await_copies<0>();
  store_rows(sums, ray.reach, teams, me, stage,
             a.sums + Index{view * a.ray_count + number} * (2 * Reach + 1) * a.layout.pitch + me.slice, a.layout.pitch);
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
  const Teams teams(arguments.layout.pitch, arguments.reach, ray_teams);
  launch(kernel_for(arguments.reach, [](auto reach) { return ray_kernel<reach.value>; }),
         dim3(arguments.views, arguments.ray_count, teams.chunks), teams.count * teams.threads, stream, arguments,
         teams);
}

void thin_rays(const ThinningArguments& arguments, Index slots, Stream stream) {
  launch(thinning_kernel, static_cast<unsigned>(slots * arguments.ray_count), warp_lanes, stream, arguments);
}

}  // namespace osem::cuda
