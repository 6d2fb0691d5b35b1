// Back projection in float32, for any tables and any GPU.
#include <array>

#include "projector/tables/cuda/image_sink.cuh"
#include "projector/tables/cuda/lane_layout.cuh"

namespace osem::cuda {
namespace {

constexpr int block_threads = 256;

template <class Layout>
struct Sharing {
  /// With few slices a tile cannot occupy a block, so teams of threads take turns at its views.
  static constexpr int teams = std::max(1, block_threads / (tile_places * Layout::slice_lanes));
  static constexpr int team_threads = block_threads / teams;
  static constexpr int thread_voxels = tile_places * Layout::slice_lanes / team_threads;
};

/// sum += one band's dot product with its view's sinogram.
template <class Slices>
__device__ void add_band(const BackArguments& a, BackEntry entry, const float* sinogram, Slices& sum) {
  const float* weights = a.weights + Index{entry.row} * a.row_stride;
  const int taps = a.row_taps[entry.row];
  const Index stride = a.sinograms.bin_stride;
  Slices band = {};
  if (entry.first >= 0 && entry.first + ((taps + 3) & ~3) <= a.bins) {
    // Nearly every band lies on the detector, with the zeros that fill its last four weights.
    const float* bin = sinogram + entry.first * stride;
#pragma unroll 2
    for (int tap = 0; tap < taps; tap += 4) {
      const auto four = Pack<4>::load(weights + tap);
#pragma unroll
      for (int i = 0; i < 4; ++i, bin += stride) {
        band.add(Slices::load(bin), four.values[i]);
      }
    }
  } else {
#pragma unroll 4
    for (int tap = max(0, -entry.first); tap < min(taps, a.bins - entry.first); ++tap) {
      band.add(Slices::load(sinogram + (entry.first + tap) * stride), weights[tap]);
    }
  }
  sum.add(band);
}

/// A block owns a tile of 32 voxels, so the bins that they share come from the L1 cache. A thread owns a few slices of
/// one to four voxels and walks the views. Teams, if any, reduce in shared memory, in a fixed order.
template <class Layout>
__global__ void __launch_bounds__(block_threads) banded_kernel(const BackArguments a) {
  using Slices = typename Layout::Slices;
  using Share = Sharing<Layout>;
  const int tile = blockIdx.x;
  const int team = threadIdx.x / Share::team_threads;
  const int member = threadIdx.x % Share::team_threads;
  const int place = member / Layout::slice_lanes * Share::thread_voxels;
  const int slice = blockIdx.y * Layout::slices + member % Layout::slice_lanes * Layout::width;
  const auto tile_entries = [&](int view) {
    return a.entries + (Index{blockIdx.z + view} * a.tiles.count() + tile) * tile_places;
  };
  if (threadIdx.x < 2 * a.views) {
    prefetch(tile_entries(threadIdx.x / 2) + threadIdx.x % 2 * 16);
  }
  await_previous_kernel();

  Slices sums[Share::thread_voxels][1] = {};
  for (int view = team; view < a.views && slice < a.pitch; view += Share::teams) {
    const float* sinogram = a.sinograms.values + (blockIdx.z + view) * a.sinograms.view_stride + slice;
#pragma unroll
    for (int i = 0; i < Share::thread_voxels; ++i) {
      add_band(a, tile_entries(view)[place + i], sinogram, sums[i][0]);
    }
  }

  if constexpr (Share::teams > 1) {
    __shared__ SharedMemory<Slices[Share::teams][Share::team_threads]> shares;
    shares[team][member] = sums[0][0];
    __syncthreads();
    if (team > 0) {
      return;
    }
    for (int other = 1; other < Share::teams; ++other) {
      sums[0][0].add(shares[other][member]);
    }
  }
  int voxels[Share::thread_voxels];
#pragma unroll
  for (int i = 0; i < Share::thread_voxels; ++i) {
    voxels[i] = sink_voxel(a, tile, place + i);
  }
  store_sums(a.sink, sums, voxels, slice, 0, a.pitch);
}

}  // namespace

void back_banded(const BackArguments& arguments, Lanes lanes, Stream stream) {
  with_layout(lanes, [&]<class Layout>(Layout) {
    const dim3 blocks(arguments.tiles.count(), blocks_for(arguments.pitch, Layout::slices), arguments.images);
    launch(banded_kernel<Layout>, blocks, block_threads, stream, arguments);
  });
}

}  // namespace osem::cuda
