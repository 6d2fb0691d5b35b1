// Forward projection in float32, for any tables and any GPU.
#include <array>

#include "projector/tables/cuda/lane_layout.cuh"

namespace osem::cuda {
namespace {

constexpr int block_warps = window_runs;

/// What a thread works on: blockIdx.y counts views, and groups of slices within them.
template <class Layout>
struct Place {
  __device__ explicit Place(const ForwardArguments& a) {
    const int groups = gridDim.y / a.views;
    view = blockIdx.y / groups;
    first_slice = blockIdx.y % groups * Layout::slices;
    slice = first_slice + threadIdx.x % Layout::slice_lanes * Layout::width;
  }

  int view;
  int first_slice;
  int slice;
  int warp = threadIdx.x / warp_lanes;
  int voxel_lane = threadIdx.x % warp_lanes / (warp_lanes / Layout::voxel_lanes);
  int first_tap = threadIdx.x % Layout::tap_lanes * Layout::lane_taps;
};

template <class Slices, int Taps>
__device__ void add_voxel(const float* weights, const Slices& activity, Slices (&sums)[Taps]) {
#pragma unroll
  for (int tap = 0; tap < Taps; tap += 4) {
    const auto four = Pack<4>::load(weights + tap);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      sums[tap + i].add(activity, four.values[i]);
    }
  }
}

/// One slice is so little work that only the loads' latency counts. So a warp gathers many voxels at once into shared
/// memory, and has their entries before the kernel before this one ends.
template <int Taps>
__device__ void gather_run(const ForwardEntry* entries, Stretch stretch, const float* image, int pitch,
                           const float* weights, Pack<1> (&sums)[Taps]) {
  constexpr int lane_entries = 6;
  constexpr int voxel_lanes = LaneLayout<Lanes::one_slice>::voxel_lanes;
  __shared__ SharedMemory<ForwardEntry[block_warps][lane_entries * warp_lanes]> gathered;
  ForwardEntry* const own = gathered[threadIdx.x / warp_lanes];
  const int lane = threadIdx.x % warp_lanes;
  int first = stretch.begin;
  do {
    const int count = min(stretch.end - first, lane_entries * warp_lanes);
    ForwardEntry mine[lane_entries];
#pragma unroll
    for (int i = 0; i < lane_entries; ++i) {
      mine[i] = i * warp_lanes + lane < count ? entries[first + i * warp_lanes + lane] : ForwardEntry{};
    }
    await_previous_kernel();
    __syncwarp();
#pragma unroll
    for (int i = 0; i < lane_entries; ++i) {
      mine[i].voxel = __float_as_int(*element(image, mine[i].voxel, pitch * sizeof(float)));
    }
#pragma unroll
    for (int i = 0; i < lane_entries; ++i) {
      own[i * warp_lanes + lane] = mine[i];
    }
    __syncwarp();
#pragma unroll 4
    for (int index = lane / (warp_lanes / voxel_lanes); index < count; index += voxel_lanes) {
      add_voxel(element(weights, own[index].origin), Pack<1>{__int_as_float(own[index].voxel)}, sums);
    }
    first += count;
  } while (first < stretch.end);
}

/// A warp sums the voxels of one stretch into the 16 bins from `bin` on. Its voxel lanes take turns along the stretch
/// and add up their shares at the end, so that each of them returns the whole sums.
template <class Layout, int Taps>
__device__ void sum_run(const ForwardArguments& a, const Place<Layout>& place, Stretch stretch, int bin,
                        typename Layout::Slices (&sums)[Taps]) {
  const ForwardEntry* entries = a.entries + Index{place.view} * a.voxels;
  // Lanes past the last slice repeat the first, which keeps the warp together.
  const float* image = a.image + place.view * a.view_stride + (place.slice < a.pitch ? place.slice : 0);
  if constexpr (Layout::slices == 1) {
    gather_run(entries, stretch, image, a.pitch, a.weights + bin + place.first_tap, sums);
  } else {
    for (int index = stretch.begin + threadIdx.x % warp_lanes * 16; index < stretch.end; index += warp_lanes * 16) {
      prefetch(entries + index);
    }
    await_previous_kernel();
#pragma unroll 4
    for (int index = stretch.begin + place.voxel_lane; index < stretch.end; index += Layout::voxel_lanes) {
      const ForwardEntry entry = entries[index];
      add_voxel(a.weights + (entry.origin + bin), Layout::Slices::load(image + Index{entry.voxel} * a.pitch), sums);
    }
  }
#pragma unroll
  for (int distance = warp_lanes / Layout::voxel_lanes; distance < warp_lanes; distance *= 2) {
#pragma unroll
    for (int i = 0; i < Taps * Layout::width; ++i) {
      float& value = sums[i / Layout::width].values[i % Layout::width];
      value += __shfl_xor_sync(whole_warp, value, distance);
    }
  }
}

/// A warp owns one first bin and keeps its 16 sums a slice in registers. The block's 8 warps, on neighbouring bins,
/// reduce into one window in shared memory, in a fixed order. Each voxel is read once for every 16 of its taps.
template <class Layout>
__global__ void __launch_bounds__(block_warps* warp_lanes,
                                  resident_blocks(Layout::slices == 1 ? 6 : 2, block_warps* warp_lanes))
    banded_kernel(const ForwardArguments a) {
  using Slices = typename Layout::Slices;
  // With one slice, each warp has a column of its own in it.
  constexpr int columns = Layout::slices == 1 ? block_warps : Layout::slice_lanes;
  __shared__ SharedMemory<Slices[window_bins][columns]> window;
  const Place<Layout> place(a);
  const int run = blockIdx.x * block_warps + place.warp;
  const Stretch stretch = a.stretches[(Index{place.view} * a.regions + blockIdx.z) * gridDim.x * block_warps + run];

  for (int cell = threadIdx.x; cell < window_bins * columns; cell += blockDim.x) {
    window[cell / columns][cell % columns] = {};
  }
  __syncthreads();
  Slices sums[Layout::lane_taps] = {};
  sum_run(a, place, stretch, a.windows.origin + run, sums);
#pragma unroll
  for (int tap = 0; tap < Layout::lane_taps; ++tap) {
    if (place.voxel_lane == 0) {
      window[place.warp + place.first_tap + tap][Layout::slices == 1 ? place.warp : threadIdx.x % columns].add(
          sums[tap]);
    }
    if (Layout::slices > 1 || tap == Layout::lane_taps - 1) {
      __syncthreads();
    }
  }

  const Index first_row = (Index{blockIdx.z} * gridDim.x + blockIdx.x) * window_bins;
  for (int row = threadIdx.x / Layout::slice_lanes; row < window_bins && place.slice < a.pitch;
       row += blockDim.x / Layout::slice_lanes) {
    Slices total = window[row][threadIdx.x % Layout::slice_lanes];
#pragma unroll
    for (int other = 1; other < columns / Layout::slice_lanes; ++other) {
      total.add(window[row][other]);
    }
    total.store(a.sums + ((first_row + row) * a.views + place.view) * a.pitch + place.slice);
  }
}

/// A warp owns one value of S, whose bins no other warp touches, so it stores its sums as they are.
template <class Layout, int Taps>
__global__ void __launch_bounds__(block_warps* warp_lanes, 2) histogram_kernel(const ForwardArguments a) {
  const Place<Layout> place(a);
  const int run = blockIdx.x * block_warps + place.warp;
  const bool exists = run < a.windows.count;
  const Stretch stretch = exists ? a.stretches[Index{place.view} * a.windows.count + run] : Stretch{};
  const int rank = a.windows.stride;

  typename Layout::Slices sums[Taps] = {};
  sum_run(a, place, stretch, run * rank, sums);
#pragma unroll
  for (int i = 0; i < Taps; ++i) {
    if (const int tap = place.first_tap + i; exists && tap < rank && place.voxel_lane == 0 && place.slice < a.pitch) {
      sums[i].store(a.sums + (Index{run * rank + tap} * a.views + place.view) * a.pitch + place.slice);
    }
  }
}

}  // namespace

void forward_banded(const ForwardArguments& arguments, Lanes lanes, Stream stream) {
  with_layout(lanes, [&]<class Layout>(Layout) {
    const dim3 blocks(arguments.windows.count, arguments.views * blocks_for(arguments.pitch, Layout::slices),
                      arguments.regions);
    launch(banded_kernel<Layout>, blocks, block_warps * warp_lanes, stream, arguments);
  });
}

void forward_histogram(const ForwardArguments& arguments, Lanes lanes, Stream stream) {
  with_layout(lanes, [&]<class Layout>(Layout) {
    const dim3 blocks(blocks_for(arguments.windows.count, block_warps),
                      arguments.views * blocks_for(arguments.pitch, Layout::slices));
    constexpr auto kernels = kernel_widths<run_taps / 4>(
        [](auto quads) { return histogram_kernel<Layout, std::min(4 * quads.value, Layout::lane_taps)>; });
    launch(kernels[(arguments.windows.stride - 1) / 4], blocks, block_warps * warp_lanes, stream, arguments);
  });
}

}  // namespace osem::cuda
