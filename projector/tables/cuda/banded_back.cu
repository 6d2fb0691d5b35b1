// Back projection in float32, for any tables and any GPU.
#include <array>

#include "projector/tables/cuda/image_sink.cuh"
#include "projector/tables/cuda/lane_layout.cuh"

namespace osem::cuda {
namespace {

constexpr int block_threads = 256;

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

__device__ int own_tile() { return blockIdx.x * blockDim.y + threadIdx.y; }

__device__ const BackEntry* tile_entries(const BackArguments& a, int view) {
  return a.entries + (Index{blockIdx.z + view} * a.tiles.count() + own_tile()) * tile_places;
}

/// A block owns a tile of 32 voxels, so the bins that they share come from the L1 cache. A thread owns a few slices of
/// one to four voxels and walks the views.
template <class Layout>
__global__ void __launch_bounds__(4 * block_threads) banded_kernel(const BackArguments a) {
  constexpr int thread_voxels = tile_places * Layout::slice_lanes / block_threads;
  const int place = threadIdx.x / Layout::slice_lanes * thread_voxels;
  const int slice = blockIdx.y * Layout::slices + threadIdx.x % Layout::slice_lanes * Layout::width;
  if (own_tile() >= a.tiles.count()) {
    await_previous_kernel();
    return;
  }
  if (threadIdx.x < 2 * a.views) {
    prefetch(tile_entries(a, threadIdx.x / 2) + threadIdx.x % 2 * 16);
  }
  await_previous_kernel();

  typename Layout::Slices sums[thread_voxels][1] = {};
  for (int view = 0; view < a.views && slice < a.pitch; ++view) {
    const float* sinogram = a.sinograms.values + (blockIdx.z + view) * a.sinograms.view_stride + slice;
#pragma unroll
    for (int i = 0; i < thread_voxels; ++i) {
      add_band(a, tile_entries(a, view)[place + i], sinogram, sums[i][0]);
    }
  }
  int voxels[thread_voxels];
#pragma unroll
  for (int i = 0; i < thread_voxels; ++i) {
    voxels[i] = sink_voxel(a, own_tile(), place + i);
  }
  store_sums(a.sink, sums, voxels, slice, 0, a.pitch);
}

/// A block owns a tile in one slice. Four threads share a voxel's taps, and add up their shares at the end. The plan is
/// fetched into shared memory while the kernel before this one runs.
__global__ void __launch_bounds__(4 * tile_places, resident_blocks(7, 4 * tile_places))
    one_slice_kernel(const BackArguments a) {
  __shared__ SharedMemory<BackEntry[most_pass_views][tile_places]> entries;
#pragma unroll
  for (int round = 0; round < most_pass_views / 4; ++round) {
    if (const int view = 4 * round + threadIdx.x / tile_places; view < a.views) {
      entries[view][threadIdx.x % tile_places] = tile_entries(a, view)[threadIdx.x % tile_places];
    }
  }
  __syncthreads();
  await_previous_kernel();

  const auto bin_bytes = static_cast<int>(a.sinograms.bin_stride * sizeof(float));
  Pack<1> sum[1][1] = {};
  for (int tap = threadIdx.x % 4 * 4; tap < a.row_stride; tap += run_taps) {
    float part = 0;
#pragma unroll 16
    for (int view = 0; view < a.views; ++view) {
      const auto [row, first] = entries[view][threadIdx.x / 4];
      const auto weights = Pack<4>::load(element(a.weights + tap, row, a.row_stride * sizeof(float)));
      const float* sinogram = a.sinograms.values + (blockIdx.z + view) * a.sinograms.view_stride + blockIdx.y;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int bin = first + tap + i;
        part = fmaf(static_cast<unsigned>(bin) < static_cast<unsigned>(a.bins) ? *element(sinogram, bin, bin_bytes) : 0,
                    weights.values[i], part);
      }
    }
    sum[0][0].values[0] += part;
  }
  for (int distance = 1; distance < 4; distance *= 2) {
    sum[0][0].values[0] += __shfl_xor_sync(whole_warp, sum[0][0].values[0], distance);
  }
  if (threadIdx.x % 4 == 0) {
    store_sums(a.sink, sum, {sink_voxel(a, blockIdx.x, threadIdx.x / 4)}, blockIdx.y, 0, a.pitch);
  }
}

}  // namespace

void back_banded(const BackArguments& arguments, Lanes lanes, Stream stream) {
  with_layout(lanes, [&]<class Layout>(Layout) {
    const dim3 blocks(arguments.tiles.count(), blocks_for(arguments.pitch, Layout::slices), arguments.images);
    if constexpr (Layout::slices == 1) {
      launch(one_slice_kernel, blocks, 4 * tile_places, stream, arguments);
    } else {
      launch(banded_kernel<Layout>, dim3(blocks_for(blocks.x, arguments.block_tiles), blocks.y, blocks.z),
             dim3(block_threads, arguments.block_tiles), stream, arguments);
    }
  });
}

}  // namespace osem::cuda
