// Everything that is done once a bin: adding up forward projection's windows, the normalization and the ratio.
#include <array>

#include "projector/tables/cuda/tensor_core.cuh"

namespace osem::cuda {
namespace {

constexpr int block_threads = 128;

/// Adds four bins' totals over the regions and the windows that cover them, in a fixed order.
template <int Width>
__device__ void add_sums(const BinArguments& a, int bin, int slice, Pack<Width> (&totals)[4]) {
  constexpr int most_overlap = window_bins / window_runs;
  const auto& [sums, stretches, windows, regions] = a.windows;
  const Index columns = Index{a.views} * a.pitch;
  const int last = (bin - windows.origin) / windows.stride;
  const int last_row = bin - windows.origin - last * windows.stride;
  // With overlapping windows a thread loads those of one region together, and otherwise those of several regions.
  const int overlap = window_bins / windows.stride;
#pragma unroll 1
  for (int first = 0; first < regions * overlap; first += most_overlap) {
    Pack<Width> parts[most_overlap][4];
#pragma unroll
    for (int k = 0; k < most_overlap; ++k) {
      const int region = overlap == 1 ? first + k : first / most_overlap;
      const int earlier = overlap == 1 ? 0 : k;
      const int window = region * windows.count + last - earlier;
      bool written = region < regions;
      if (written && stretches != nullptr) {
        const Stretch stretch = stretches[Index{blockIdx.y} * regions * windows.count + window];
        written = stretch.begin < stretch.end;
      }
      const float* column = sums + (Index{window} * window_bins + last_row + earlier * windows.stride) * columns +
                            (blockIdx.y * a.pitch + slice);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        parts[k][i] = written ? Pack<Width>::load(column + i * columns) : Pack<Width>{};
      }
    }
#pragma unroll
    for (int i = 0; i < 4 * most_overlap; ++i) {
      totals[i % 4].add(parts[i / 4][i % 4]);
    }
  }
}

/// Adds a bin's total over the rays that reach it, in a fixed order.
template <int Width>
__device__ void add_sums(const BinArguments& a, int bin, int slice, Pack<Width> (&totals)[1]) {
  constexpr int at_once = 10;
  const auto& [sums, rays, reach] = a.rays;
  const int middle = blockIdx.y * (a.scan.bins + 2 * reach) + reach + bin;
#pragma unroll 1
  for (int first = -reach; first <= reach; first += at_once) {
    Pack<Width> parts[at_once];
#pragma unroll
    for (int k = 0; k < at_once; ++k) {
      const int offset = first + k;
      const bool written = offset <= reach && abs(offset) <= rays[middle - offset].reach;
      const Index row = Index{middle - offset} * (2 * reach + 1) + outward_index(offset);
      parts[k] = written ? Pack<Width>::load(sums + row * a.pitch + slice) : Pack<Width>{};
    }
#pragma unroll
    for (const Pack<Width>& part : parts) {
      totals[0].add(part);
    }
  }
}

template <int Width, int Bins>
__device__ void store_bins(const Sinograms& out, int quad, int slice, const Pack<Width> (&bins)[Bins]) {
  if constexpr (Bins == 4)
    if (out.split) {
      auto* view = reinterpret_cast<SplitQuad*>(out.values) + blockIdx.y * out.view_stride;
#pragma unroll
      for (int k = 0; k < Width; ++k) {
        view[quad_offset(quad, slice_column(slice + k), out.bin_stride)] =
            split_quad(bins[0].values[k], bins[1].values[k], bins[2].values[k], bins[3].values[k]);
      }
      return;
    }
#pragma unroll
  for (int i = 0; i < Bins; ++i) {
    bins[i].store(out.values + (blockIdx.y * out.view_stride + (Bins * quad + i) * out.bin_stride + slice));
  }
}

/// A thread owns one or four bins of a few slices. It reads its part of the scan while forward projection is still
/// running.
template <int Width, int Bins>
__global__ void __launch_bounds__(block_threads) bin_kernel(const BinArguments a) {
  const DeviceScan& scan = a.scan;
  const int item = (blockIdx.x * block_threads + threadIdx.x) * Width;
  const int quad = item / a.pitch;
  const int slice = item % a.pitch;
  const int first_bin = a.order[blockIdx.y] * scan.bins + Bins * quad;
  const auto scan_index = [&](int i) { return Index{first_bin + i} * scan.pitch + slice; };
  const auto read = [&](const float* values, int i, float otherwise) {
    Pack<Width> pack;
#pragma unroll
    for (float& value : pack.values) {
      value = otherwise;
    }
    return values != nullptr && Bins * quad + i < scan.bins ? Pack<Width>::load(values + scan_index(i)) : pack;
  };

  Pack<Width> measured[Bins];
  Pack<Width> additive[Bins];
  Pack<Width> efficiency[Bins];
#pragma unroll
  for (int i = 0; i < Bins; ++i) {
    measured[i] = read(scan.measured, i, 0);
    additive[i] = read(scan.additive, i, 0);
    efficiency[i] = read(scan.slice_normalization, i, 1);
    const float shared = Bins * quad + i < scan.bins ? bin_efficiency<float>(scan.normalization[first_bin + i]) : 0;
#pragma unroll
    for (float& value : efficiency[i].values) {
      value = scan.slice_normalization != nullptr ? shared * bin_efficiency<float>(value) : shared;
    }
  }
  await_previous_kernel();
  if (Bins * quad >= 4 * sinogram_quads(scan.bins)) {
    return;
  }

  Pack<Width> bins[Bins] = {};
  if ((a.step == BinStep::ratio || a.step == BinStep::project) && Bins * quad < scan.bins) {
    add_sums(a, Bins * quad, slice, bins);
  }
  const auto each = [&](auto formula) {
#pragma unroll
    for (int n = 0; n < Bins * Width; ++n) {
      const auto at = [n](const Pack<Width>* packs) { return packs[n / Width].values[n % Width]; };
      bins[n / Width].values[n % Width] =
          at(efficiency) * formula(at(bins), at(efficiency), at(measured), at(additive));
    }
  };
  switch (a.step) {
    case BinStep::ratio:
      each(
          [](float sum, float e, float counts, float background) { return count_ratio(counts, e * sum + background); });
      break;
    case BinStep::weigh:
      each([](float, float, float value, float) { return value; });
      break;
    case BinStep::efficiency:
      each([](float, float, float, float) { return 1.0F; });
      break;
    case BinStep::project:
      each([](float sum, float, float, float) { return sum; });
#pragma unroll
      for (int i = 0; i < Bins; ++i) {
        if (Bins * quad + i < scan.bins) {
          bins[i].store(scan.projections + scan_index(i));
        }
      }
      return;
  }
  store_bins(a.sinograms, quad, slice, bins);
}

}  // namespace

void process_bins(const BinArguments& arguments, Lanes lanes, Stream stream) {
  const bool has_rays = arguments.rays.sums != nullptr;
  const int values = has_rays || lanes == Lanes::one_slice ? 4 : 8;
  const dim3 blocks(blocks_for(4 * sinogram_quads(arguments.scan.bins) * arguments.pitch, block_threads * values),
                    arguments.views);
  launch(has_rays      ? bin_kernel<4, 1>
         : values == 4 ? bin_kernel<1, 4>
                       : bin_kernel<2, 4>,
         blocks, block_threads, stream, arguments);
}

}  // namespace osem::cuda
