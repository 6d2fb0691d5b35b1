// Forward projection that attenuates and blurs each column on its way, so that no view's image is ever stored.
#include "projector/tables/cuda/separable.cuh"

namespace osem::cuda {
namespace {

/// Rows of sums that the teams add up at once.
constexpr int reduced_rows = 5;
/// A step's entries are fetched so many steps ahead, and its columns are called into the L2 cache a step after that.
constexpr unsigned lead = 6;
constexpr unsigned listed_steps = 8;

template <int Reach, int Batch>
union RayStage {
  struct {
    Quad columns[2][Batch][line_quads(Reach)];
    Quad weights[2][most_teams][Batch][2][outward_quads(Reach)];  ///< In the plane, and along the axis.
    RayEntry entries[listed_steps][most_teams * Batch];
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
  const int stored_view = a.order != nullptr ? a.order[view] : view;
  const std::uint16_t* const codes = first_codes(a, stored_view, me.slice);
  const float* const steps = a.attenuation.steps + Index{a.attenuated * stored_view} * a.layout.voxels;
  const float* const image = a.image + me.slice;
  const int stride = teams.count * Batch;
  auto& [columns, weights, listed] = stage.steps;

  // Past the ray's end a step takes its last voxel again, with weights of 0.
  const auto fetch_entries = [&](unsigned step) {
    const unsigned index = min(ray.begin + step * stride + threadIdx.x, ray.end - 1U);
    start_copy(listed[step % listed_steps] + threadIdx.x, entries + index, threadIdx.x < stride);
  };
  const auto fetch_weights = [&](unsigned step) {
    constexpr int quads = outward_quads(Reach);
#pragma unroll
    for (int round = 0; round < 2 * Batch * quads; round += least_team) {
      const int item = min(round + me.rank, 2 * Batch * quads - 1);
      const int place = me.team * Batch + item / (2 * quads);
      const bool is_axial = item / quads % 2 == 1;
      const int row = (&listed[step % listed_steps][place].in_plane)[is_axial ? 1 : 0];
      const int quad = (ray.begin + step * stride + place < static_cast<unsigned>(ray.end) ? row : 0) + item % quads;
      start_copy(weights[step % 2][me.team][0][0] + item, element(a.weights, quad, sizeof(Quad)),
                 me.rank < least_team && item == round + me.rank);
    }
    end_copy_group();
  };
  Quad activity[Batch];
  CodedQuad attenuation[Batch];
  float scales[Batch];
  const auto fetch_columns = [&](unsigned step) {
#pragma unroll
    for (int b = 0; b < Batch; ++b) {
      const int voxel = listed[step % listed_steps][me.team * Batch + b].voxel;
      activity[b] = Quad::load_once(element(image, voxel, a.layout.pitch * sizeof(float)));
      attenuation[b].load(a, codes, voxel);
      scales[b] = *element(steps, voxel, a.attenuated * sizeof(float));
    }
  };

  const auto prefetch_columns = [&](unsigned step) {
    const int voxel = listed[step % listed_steps][me.team * Batch + me.rank % Batch].voxel;
    prefetch(element(image, voxel, a.layout.pitch * sizeof(float)));
    prefetch(element(codes, voxel, a.attenuated * a.layout.pitch * 2));
  };

  for (unsigned step = 0; step < lead; ++step) {
    fetch_entries(step);
  }
  end_copy_group();
#pragma unroll
  for (int line = 0; line < 2 * Batch; ++line) {
    me.clear_halos(columns[line / Batch][line % Batch], teams);
  }
  await_copies<0>();
  __syncthreads();
  for (unsigned step = 0; step < lead - 1; ++step) {
    if (a.prefetches) prefetch_columns(step);
  }
  fetch_weights(0);
  await_previous_kernel();
  fetch_columns(0);

  Quad sums[2 * Reach + 1] = {};
  const unsigned count = (ray.end - ray.begin + stride - 1) / stride;
#pragma unroll 1
  for (unsigned step = 0; step < count; ++step) {
    const int side = step % 2;
    Quad own[Batch];
#pragma unroll
    for (int i = 0; i < 4 * Batch; ++i) {
      own[i / 4].values[i % 4] = activity[i / 4].values[i % 4] * attenuation[i / 4].factor(i % 4, scales[i / 4]);
    }
    me.trim(own);
#pragma unroll
    for (int b = 0; b < Batch; ++b) {
      columns[side][b][me.cell] = own[b];
    }
    fetch_columns(step + 1);
    await_copies<0>();
    __syncthreads();
    if (a.prefetches) prefetch_columns(step + lead - 1);
    fetch_entries(step + lead);
    fetch_weights(step + 1);
    with_size<Reach>(listed[step % listed_steps][stride - 1].reach, [&](auto size) {
#pragma unroll
      for (int b = 0; b < Batch; ++b) {
        const Quad* const cell = &columns[side][b][me.cell];
        const Quad blurred = blur<size.value, -1>(Batch > 2 ? *cell : own[b], cell, weights[side][me.team][b][1]);
#pragma unroll
        for (int quad = 0; quad < outward_quads(size.value); ++quad) {
          const Quad four = weights[side][me.team][b][0][quad];
#pragma unroll
          for (int index = 4 * quad; index < std::min(4 * quad + 4, 2 * size.value + 1); ++index) {
            sums[index].add(blurred, four.values[index % 4]);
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

void forward_rays(const RayArguments& given, Stream stream) {
 RayArguments arguments = given; arguments.prefetches = tune("PF", 1) != 0;
  const Teams teams(arguments.layout.pitch, arguments.reach, tune("FT", 2));
  const int variant = tune("FV", 0);
  launch(kernel_for(
             arguments.reach,
             [&](auto reach) {
               constexpr int r = reach.value;
                return variant == 0 ? ray_kernel<r, 1, r == 9 ? 3 : r == 12 ? 2 : 1> : ray_kernel<r, 2, r == 9 ? 2 : 1>; }),
         dim3(arguments.views, arguments.ray_count, teams.chunks), teams.count * teams.threads, stream, arguments,
         teams);
}

void thin_rays(const ThinningArguments& arguments, Index slots, Stream stream) {
  launch(thinning_kernel, static_cast<unsigned>(slots * arguments.ray_count), warp_lanes, stream, arguments);
}

}  // namespace osem::cuda
