// The transpose of separable_forward.cu, with the sum over the views in registers.
#include "projector/tables/cuda/image_sink.cuh"
#include "projector/tables/cuda/separable.cuh"

namespace osem::cuda {
namespace {

/// More would fit neither the registers nor the instruction cache.
constexpr int pairs_at_once = 6;

constexpr int window_quads(int reach) { return (most_pairs(reach) + 1) / 2; }

template <int Reach>
struct PatchStage {
  Quad columns[2][patch_voxels][line_quads(Reach)];
  Quad weights[2][most_teams][window_quads(Reach)][patch_voxels];
  Quad axial[2][most_teams][outward_quads(Reach) * patch_voxels];
  Quad steps[most_teams][most_pass_views];
  PatchView views[most_teams][most_pass_views];
  int stored_views[most_pass_views];
};

/// A team owns a patch, and goes through the views. In each, a thread reads its slices of the patch's bins, which the
/// block's patches share through the L1 cache, and each voxel's attenuation once. Weights are fetched two views ahead.
template <int Reach>
__global__ void __launch_bounds__(most_threads, 3) patch_kernel(const PatchArguments a, const Teams teams) {
  __shared__ SharedMemory<PatchStage<Reach>> stage;
  const Member<Reach> me(teams, a.layout);
  const int number = blockIdx.x * teams.count + me.team;
  const int last = min(number, a.chosen_count - 1);
  const int patch = a.chosen != nullptr ? a.chosen[last] : last;
  const PatchVoxels voxels = a.voxels[patch];
  const PatchView* const views = stage.views[me.team];
  // Teams that share a warp take the same code.
  const auto agreed = [&](int size) {
#if __CUDA_ARCH__ >= 800
    return teams.threads % warp_lanes == 0 ? size : __reduce_max_sync(__activemask(), size);
#else
    return size;
#endif
  };

  const auto fetch_weights = [&](int view) {
    const QuadBand band = views[min(view, a.views - 1)].bands[me.rank % patch_voxels];
#pragma unroll
    for (int round = 0; round < window_quads(Reach) * patch_voxels; round += least_team) {
      const int quad = (round + me.rank) / patch_voxels;
      start_copy(stage.weights[view % 2][me.team][0] + round + me.rank,
                 element(a.shifted, band.index(quad, a.row_quads), sizeof(Quad)),
                 me.rank < least_team && quad < window_quads(Reach));
    }
  };
  const auto fetch_axial = [&](int view) {
    const int row = views[min(view, a.views - 1)].axial.values[me.rank % patch_voxels];
    Quad* const own = stage.axial[view % 2][me.team] + me.rank % patch_voxels * outward_quads(Reach);
#pragma unroll
    for (int round = 0; round < outward_quads(Reach) * patch_voxels; round += least_team) {
      const int quad = (round + me.rank) / patch_voxels;
      start_copy(own + quad, element(a.weights, row + quad, sizeof(Quad)),
                 me.rank < least_team && quad < outward_quads(Reach));
    }
    end_copy_group();
  };
  // A lane asks for one voxel's attenuation of the slices near its own.
  const int own_voxel = max(a.voxels[patch].values[me.rank % patch_voxels], 0);
  const auto prefetch_codes = [&](int view) {
    prefetch(element(first_codes(a, stage.stored_views[min(view, a.views - 1)], me.slice), own_voxel,
                     a.attenuated * a.layout.pitch * 2));
  };

  for (int view = me.rank; view < a.views; view += teams.threads) {
    stage.views[me.team][view] = a.patch_views[Index{view} * a.patches + patch];
    if (me.team == 0) {
      stage.stored_views[view] = a.order != nullptr ? a.order[view] : view;
    }
  }
#pragma unroll
  for (int line = 0; line < 2 * patch_voxels; ++line) {
    me.clear_halos(stage.columns[line / patch_voxels][line % patch_voxels], teams);
  }
  __syncthreads();
  fetch_weights(0);
  fetch_weights(1);
  fetch_axial(0);
  prefetch_codes(0);
  await_previous_kernel();
  for (int index = me.rank; index < a.views * patch_voxels; index += teams.threads) {
    const Index column = Index{stage.stored_views[index / patch_voxels]} * a.layout.voxels + own_voxel;
    stage.steps[me.team][index / patch_voxels].values[index % patch_voxels] =
        a.attenuation.steps[a.attenuated * column];
  }
  await_copies<0>();
  __syncthreads();

  Quad sums[patch_voxels][1] = {};
#pragma unroll 1
  for (int view = 0; view < a.views; ++view) {
    const int side = view % 2;
    const PatchWindow window = views[view].window;
    const float* const bins =
        a.sinograms.values + view * a.sinograms.view_stride + Index{window.first_bin} * a.layout.pitch + me.slice;
    Quad own[patch_voxels] = {};
    const int pairs = agreed(window.pairs);
#pragma unroll 1
    for (int first = 0; first < pairs; first += pairs_at_once) {
      with_size<pairs_at_once>(pairs - first, [&](auto size) {
        Quad weights[patch_voxels];
#pragma unroll
        for (int bin = 0; bin < 2 * size.value; ++bin) {
          const Quad values = Quad::load(element(bins, 2 * first + bin, a.layout.pitch * sizeof(float)));
#pragma unroll
          for (int i = 0; i < patch_voxels; ++i) {
            weights[i] = bin % 4 == 0 ? stage.weights[side][me.team][first / 2 + bin / 4][i] : weights[i];
            own[i].add(values, weights[i].values[bin % 4]);
          }
        }
      });
    }
    CodedQuad attenuation[patch_voxels];
#pragma unroll
    for (int i = 0; i < patch_voxels; ++i) {
      attenuation[i].load(a, first_codes(a, stage.stored_views[view], me.slice), max(voxels.values[i], 0));
    }
    prefetch_codes(view + 1);
    me.trim(own);
#pragma unroll
    for (int i = 0; i < patch_voxels; ++i) {
      stage.columns[side][i][me.cell] = own[i];
    }
    await_copies<0>();
    __syncthreads();
    fetch_weights(view + 2);
    fetch_axial(view + 1);
    with_size<Reach>(agreed(window.reach), [&](auto size) {
#pragma unroll
      for (int i = 0; i < patch_voxels; ++i) {
        own[i] = blur<size.value, 1>(own[i], &stage.columns[side][i][me.cell],
                                     stage.axial[side][me.team] + i * outward_quads(Reach));
      }
    });
    const Quad steps = stage.steps[me.team][view];
#pragma unroll
    for (int n = 0; n < 4 * patch_voxels; ++n) {
      float& sum = sums[n / 4][0].values[n % 4];
      sum = fmaf(attenuation[n / 4].factor(n % 4, steps.values[n / 4]), own[n / 4].values[n % 4], sum);
    }
  }
  await_copies<0>();
  if (me.stores && number < a.chosen_count) {
    const auto [first, second, third, fourth] = voxels.values;
    store_sums(a.sink, sums, {first, second, third, fourth}, me.slice, 0, a.layout.pitch);
  }
}

}  // namespace

void back_patches(const PatchArguments& arguments, Stream stream) {
  const Teams teams(arguments.layout.pitch, arguments.reach, most_teams);
  launch(kernel_for(arguments.reach, [](auto reach) { return patch_kernel<reach.value>; }),
         dim3(blocks_for(arguments.chosen_count, teams.count), 1, teams.chunks), teams.count * teams.threads, stream,
         arguments, teams);
}

}  // namespace osem::cuda
