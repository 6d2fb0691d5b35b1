// Attenuation and the axial response for plans that are not separable. Both act along a column, which is one voxel of
// every slice, and turn the image into each view's own. A thread owns a few slices of one voxel. Its neighbours' slices
// come through the L1 cache, so a column may be of any length.
#include <array>

#include "projector/tables/cuda/image_sink.cuh"

namespace osem::cuda {
namespace {

constexpr int block_threads = 256;

constexpr int ray_threads = 512;

/// A block takes a tile of voxels in one view, whose rays run side by side and so share mu through the L1 cache.
template <int Width>
__global__ void __launch_bounds__(ray_threads)
    attenuation_kernel(const AttenuationArguments a, const TileGrid tiles, float* factors) {
  await_previous_kernel();
  const int view = a.view(blockIdx.y);
  const int pitch = a.layout.pitch;
  const int packs = pitch / Width;
  for (int item = threadIdx.x; item < tile_places * packs; item += ray_threads) {
    const int voxel = tiles.voxel(blockIdx.x, item / packs);
    const int slice = item % packs * Width;
    if (voxel < 0) {
      continue;
    }
    Pack<Width> integral{};
    a.rays.trace(view, voxel, [&](int crossed, float length_cm) {
      integral.add(Pack<Width>::load(a.mu + slice + Index{crossed} * pitch), length_cm);
    });
#pragma unroll
    for (float& value : integral.values) {
      value = expf(-value);
    }
    integral.store(factors + (Index{blockIdx.y} * a.layout.voxels + voxel) * pitch + slice);
  }
}

/// A thread's slices, in one view of the pass.
template <int Width>
struct Column {
  using Slices = Pack<Width>;

  __device__ Column(const ColumnArguments& arguments, Index item)
      : a(arguments),
        voxel(static_cast<int>(item / (a.layout.pitch / Width))),
        index(item * Width),
        slice(static_cast<int>(index - Index{voxel} * a.layout.pitch)) {}

  __device__ Index view_start(int pass_view) const { return Index{pass_view} * a.layout.voxels * a.layout.pitch; }

  /// Multiplies by the attenuation of the slices at this offset from the thread's.
  __device__ Slices attenuate(Slices values, int pass_view, int offset) const {
    if (a.factors != nullptr) {
      const int stored = a.factors_by_view ? a.order[pass_view] : pass_view;
      const Slices factors = Slices::load(a.factors + view_start(stored) + index + offset);
#pragma unroll
      for (int i = 0; i < Width; ++i) {
        values.values[i] *= factors.values[i];
      }
    }
    return values;
  }

  /// The weighted sum over offsets of load(offset). What lies past the stack's ends counts as 0.
  template <class Load>
  __device__ Slices blur(int pass_view, Load load) const {
    if (a.rows == nullptr) {
      return load(0);
    }
    const int row = a.rows[Index{a.order[pass_view]} * a.layout.voxels + voxel];
    const float* weights = a.weights + Index{2 * row + 1} * a.centre;
    const int reach = (a.reaches[row] + Width - 1) / Width * Width;
    const int first = max(-reach, -slice);
    const int last = min(reach, a.layout.slices - 1 - slice);
    Slices sums{};
    Slices before = Slices::load(weights + first - Width);
#pragma unroll 2
    for (int offset = first; offset <= last; offset += Width) {
      const Slices values = load(offset);
      const Slices after = Slices::load(weights + offset);
#pragma unroll
      for (int j = 0; j < Width; ++j) {
        const float value = slice + offset + j < a.layout.slices ? values.values[j] : 0;
#pragma unroll
        for (int i = 0; i < Width; ++i) {
          sums.values[i] += value * (j >= i ? after : before).values[(Width + j - i) % Width];
        }
      }
      before = after;
    }
    return sums;
  }

  const ColumnArguments& a;
  int voxel;
  Index index;
  int slice;
};

__device__ Index thread_item() { return Index{blockIdx.x} * block_threads + threadIdx.x; }

/// Reads the image and one view's attenuation, and writes that view's image.
template <int Width>
__global__ void __launch_bounds__(block_threads) spread_kernel(const ColumnArguments a, const float* image) {
  await_previous_kernel();
  const Column<Width> column(a, thread_item());
  if (column.voxel < a.layout.voxels) {
    const auto load = [&](int offset) {
      return column.attenuate(Pack<Width>::load(image + column.index + offset), blockIdx.y, offset);
    };
    column.blur(blockIdx.y, load).store(a.view_images + column.view_start(blockIdx.y) + column.index);
  }
}

/// Reads each view's image and attenuation, and adds them up in a fixed order.
template <int Width>
__global__ void __launch_bounds__(block_threads) gather_kernel(const ColumnArguments a, const ImageSink sink) {
  await_previous_kernel();
  const Column<Width> column(a, thread_item());
  if (column.voxel >= a.layout.voxels) {
    return;
  }
  Pack<Width> sum[1][1] = {};
  for (int view = 0; view < a.views; ++view) {
    const float* values = a.view_images + column.view_start(view) + column.index;
    // Asked for first, the attenuation arrives while the blur waits for its own loads.
    Pack<Width> ones;
#pragma unroll
    for (float& value : ones.values) {
      value = 1;
    }
    const Pack<Width> factors = column.attenuate(ones, view, 0);
    const Pack<Width> blurred = column.blur(view, [&](int offset) { return Pack<Width>::load(values + offset); });
#pragma unroll
    for (int i = 0; i < Width; ++i) {
      sum[0][0].values[i] += factors.values[i] * blurred.values[i];
    }
  }
  store_sums(sink, sum, {column.voxel}, column.slice, 0, a.layout.pitch);
}

int pack_width(Lanes lanes) { return lanes == Lanes::one_slice ? 1 : 4; }

}  // namespace

void compute_factors(const AttenuationArguments& arguments, float* factors, Stream stream) {
  const TileGrid tiles(arguments.rays.ny, arguments.rays.nx, tile_places);
  launch(arguments.layout.pitch % 4 != 0 ? attenuation_kernel<1> : attenuation_kernel<4>,
         dim3(tiles.count(), arguments.views), ray_threads, stream, arguments, tiles, factors);
}

void spread_columns(const ColumnArguments& arguments, const float* image, Lanes lanes, Stream stream) {
  const dim3 blocks(blocks_for(arguments.layout.size(), block_threads * pack_width(lanes)), arguments.views);
  launch(pack_width(lanes) == 1 ? spread_kernel<1> : spread_kernel<4>, blocks, block_threads, stream, arguments, image);
}

void gather_columns(const ColumnArguments& arguments, const ImageSink& sink, Lanes lanes, Stream stream) {
  const dim3 blocks(blocks_for(arguments.layout.size(), block_threads * pack_width(lanes)));
  launch(pack_width(lanes) == 1 ? gather_kernel<1> : gather_kernel<4>, blocks, block_threads, stream, arguments, sink);
}

}  // namespace osem::cuda
