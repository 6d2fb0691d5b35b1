// The integrals of mu as 16-bit codes, on tensor cores. Turned so that it runs up both axes, a ray crosses one voxel of
// each diagonal x + y = d. So do the 16 voxels of a staircase along it, and all their rays cross only two voxels of
// each later diagonal: their integrals are [16 voxels x those voxels] lengths times [those voxels x slices] of mu. Each
// number is the sum of two float16 numbers, which keeps 22 bits.
#include <cuda_fp16.h>

#include <numbers>

#include "projector/cuda/launch.cuh"
#include "projector/tables/cuda/kernels.hpp"

namespace osem::cuda {
namespace {

constexpr float most_code = 65535;
/// Next to nothing gets through more than this, and codes for it would be too coarse for the rest of their column.
constexpr float deepest_integral = 20;
constexpr int step_threads = 256;

constexpr int stair_voxels = 16;
/// A block's staircases lie side by side, and one after another.
constexpr int stairs_across = 8;
constexpr int stairs_along = 2;
constexpr int group_slices = 32;
constexpr int most_groups = 5;

__device__ std::uint32_t split_f16(float value) {
  const __half high = __float2half_rn(value);
  return __half_as_ushort(high) |
         static_cast<std::uint32_t>(__half_as_ushort(__float2half_rn(value - __half2float(high)))) << 16U;
}

/// A warp owns a column.
__global__ void split_kernel(float* mu, ImageLayout layout, float* highest) {
  constexpr float most_mu = 6e4;
  await_previous_kernel();
  float most = 0;
  for (int slice = threadIdx.x; slice < layout.slices; slice += warp_lanes) {
    float& own = mu[Index{blockIdx.x} * layout.pitch + slice];
    most = fmaxf(most, own);
    own = __uint_as_float(split_f16(fminf(own, most_mu)));
  }
  for (int distance = 1; distance < warp_lanes; distance *= 2) {
    most = fmaxf(most, __shfl_xor_sync(whole_warp, most, distance));
  }
  if (threadIdx.x == 0) {
    highest[blockIdx.x] = most;
  }
}

/// A thread owns a column in one view. No slice's integral is above that of the columns' highest values.
__global__ void __launch_bounds__(step_threads)
    step_kernel(const AttenuationArguments a, const float* highest_mu, float* steps) {
  await_previous_kernel();
  if (const int voxel = blockIdx.x * step_threads + threadIdx.x; voxel < a.layout.voxels) {
    float bound = 0;
    a.rays.trace(a.view(blockIdx.y), voxel,
                 [&](int crossed, float length_cm) { bound = fmaf(highest_mu[crossed], length_cm, bound); });
    steps[Index{blockIdx.y} * a.layout.voxels + voxel] =
        fminf(bound, deepest_integral) * (std::numbers::log2e_v<float> / most_code);
  }
}

/// One axis, turned. Lengths are in voxels.
struct Axis {
  __device__ Axis(float share, int count, Rays::Interval matter)
      : first(share < 0 ? count - 1 : 0),
        sign(share < 0 ? -1 : 1),
        size(count),
        box(share < 0 ? Rays::Interval{count - matter.end, count - matter.begin} : matter),
        crossing(fminf(1 / fabsf(share), 1e30F)) {}

  [[nodiscard]] __device__ int index(int turned) const { return first + sign * turned; }
  [[nodiscard]] __device__ bool holds(int turned) const { return turned >= 0 && turned < size; }
  [[nodiscard]] __device__ bool has_matter(int turned) const { return turned >= box.begin && turned < box.end; }

  int first;
  int sign;
  int size;
  Rays::Interval box;
  float crossing;  ///< The length of ray that crosses one voxel along it.
};

/// sums += [16 x 8 splits] times [8 splits x 8], as the products of like halves and then of unlike ones.
__device__ void multiply_splits(const std::uint32_t (&left)[2][4], std::uint32_t first, std::uint32_t second,
                                float (&sums)[4]) {
#pragma unroll
  for (const auto& own : left) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(own[0]), "r"(own[1]), "r"(own[2]), "r"(own[3]), "r"(first), "r"(second));
#else
    for (int half = 0; half < 2; ++half) {
      asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
          : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
          : "r"(own[2 * half]), "r"(own[2 * half + 1]), "r"(half == 0 ? first : second));
    }
#endif
  }
}

/// A warp owns a staircase in one view, and up to 160 slices. With g = lane / 4 and t = lane % 4, a thread works out
/// the lengths for voxels g and g + 8 on every fourth diagonal, and ends with 8 slices of each group for those voxels.
/// A block's warps share mu through the L1 cache.
template <int Groups>
__global__ void __launch_bounds__(stairs_across* stairs_along* warp_lanes)
    code_kernel(const AttenuationArguments a, const CodedAttenuation coded, int chunks) {
  const int g = threadIdx.x / 4;
  const int t = threadIdx.x % 4;
  const int slot = blockIdx.z / chunks;
  const int slice = blockIdx.z % chunks * Groups * group_slices;
  const DepthPlane plane = a.rays.depths[a.view(slot)];
  const float size_cm = hypotf(plane.per_x_cm, plane.per_y_cm);
  const Axis x(-plane.per_x_cm / size_cm, a.rays.nx, a.rays.box_x);
  const Axis y(-plane.per_y_cm / size_cm, a.rays.ny, a.rays.box_y);
  // How far along x a ray gets from one diagonal to the next, in fixed point.
  const double share = fabs(double{plane.per_x_cm}) / (fabs(double{plane.per_x_cm}) + fabs(double{plane.per_y_cm}));
  const auto rate = static_cast<Index>(share * 0x1p40);
  const auto moved = [&](int diagonal, Index rounding = 0) {
    return static_cast<int>((diagonal * rate + rounding) >> 40);
  };

  const int block_first = blockIdx.y * stairs_along * stair_voxels;
  const int corner = min(max(y.size - 1, block_first), block_first + stairs_along * stair_voxels - 1);
  const int stair = max(0, corner - y.size + 1) - moved(corner) + blockIdx.x * stairs_across + threadIdx.y;
  const int first = block_first + threadIdx.z * stair_voxels;
  int own_x[2];
  int own_y[2];
  float depths[2];
  bool exists[2];
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    own_x[i] = stair + moved(first + g + 8 * i);
    own_y[i] = first + g + 8 * i - own_x[i];
    depths[i] = plane.at(x.index(own_x[i]), y.index(own_y[i])) / size_cm;
    exists[i] = x.holds(own_x[i]) && y.holds(own_y[i]);
  }
  await_previous_kernel();
  if (!__any_sync(whole_warp, exists[0] || exists[1])) {
    return;
  }

  // The diagonals on which the rays may be within the box and before the detector.
  const auto along_x = static_cast<float>(share);
  const auto reaches = [](int distance, float speed) { return static_cast<float>(distance) / fmaxf(speed, 1e-6F); };
  const float enters = fmaxf(reaches(x.box.begin - 1 - stair, along_x), reaches(y.box.begin - 2 + stair, 1 - along_x));
  const float leaves = fminf(reaches(x.box.end + 1 - stair, along_x), reaches(y.box.end + 1 + stair, 1 - along_x));
  const float detector =
      __shfl_sync(whole_warp, depths[0], 0) * (1 / x.crossing + 1 / y.crossing) + static_cast<float>(first + 3);
  const int end = static_cast<int>(fminf(fminf(leaves, detector), static_cast<float>(x.box.end + y.box.end)));

  float sums[Groups][4][4] = {};
#pragma unroll 1
  for (int step = max(first, static_cast<int>(fminf(enters, 1e9F))); step < end; step += 4) {
    uint4 mu[2][Groups];
    std::uint32_t lengths[2][4];
#pragma unroll
    for (int k = 0; k < 2; ++k) {
      const int cell_x = stair + moved(step + t, Index{1} << 39) - k;
      const int cell_y = step + t - cell_x;
      const bool has_matter = x.has_matter(cell_x) && y.has_matter(cell_y);
      const float* column = element(a.mu + slice + 4 * g, has_matter ? y.index(cell_y) * x.size + x.index(cell_x) : 0,
                                    a.layout.pitch * sizeof(float));
#pragma unroll
      for (int group = 0; group < Groups; ++group) {
        const bool is_there = has_matter && slice + group * group_slices + 4 * g < a.layout.pitch;
        mu[k][group] = is_there ? *reinterpret_cast<const uint4*>(column + group * group_slices) : uint4{};
      }
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const auto dx = static_cast<float>(cell_x - own_x[i]);
        const auto dy = static_cast<float>(cell_y - own_y[i]);
        const float start = fmaxf(fmaxf((dx - 0.5F) * x.crossing, (dy - 0.5F) * y.crossing), 0);
        const float stop = fminf(fminf((dx + 0.5F) * x.crossing, (dy + 0.5F) * y.crossing), depths[i]);
        lengths[0][2 * k + i] = split_f16(fmaxf(stop - start, 0));
        lengths[1][2 * k + i] = __byte_perm(lengths[0][2 * k + i], 0, 0x1032);
      }
    }
#pragma unroll
    for (int group = 0; group < Groups; ++group) {
      multiply_splits(lengths, mu[0][group].x, mu[1][group].x, sums[group][0]);
      multiply_splits(lengths, mu[0][group].y, mu[1][group].y, sums[group][1]);
      multiply_splits(lengths, mu[0][group].z, mu[1][group].z, sums[group][2]);
      multiply_splits(lengths, mu[0][group].w, mu[1][group].w, sums[group][3]);
    }
  }

#pragma unroll
  for (int i = 0; i < 2; ++i) {
    if (!exists[i]) {
      continue;
    }
    const Index column = Index{slot} * a.layout.voxels + y.index(own_y[i]) * x.size + x.index(own_x[i]);
    const float step = coded.steps[column];
    const float codes_per_unit = step > 0 ? size_cm * std::numbers::log2e_v<float> / step : 0;
#pragma unroll
    for (int group = 0; group < Groups; ++group) {
      // Adding 2^23 rounds a number into the last bits.
      const auto code = [&](int n) {
        return __float_as_uint(
            fminf(fmaf(sums[group][n % 4][2 * i + n / 4], codes_per_unit, 0x1p23F), 0x1p23F + most_code));
      };
      const auto pair = [&](int n) { return __byte_perm(code(n), code(n + 1), 0x5410); };
      if (const int own = slice + group * group_slices + 8 * t; own < a.layout.pitch) {
        __stcs(reinterpret_cast<uint4*>(coded.codes + column * a.layout.pitch + own),
               {pair(0), pair(2), pair(4), pair(6)});
      }
    }
  }
}

}  // namespace

void split_mu(float* mu, ImageLayout layout, float* highest, Stream stream) {
  launch(split_kernel, layout.voxels, warp_lanes, stream, mu, layout, highest);
}

void compute_codes(const AttenuationArguments& arguments, const float* highest_mu, const CodedAttenuation& coded,
                   Stream stream) {
  launch(step_kernel, dim3(blocks_for(arguments.layout.voxels, step_threads), arguments.views), step_threads, stream,
         arguments, highest_mu, coded.steps);
  const Index groups = divide_up(arguments.layout.pitch, group_slices);
  const auto chunks = static_cast<int>(divide_up(groups, most_groups));
  const auto [nx, ny] = std::pair(arguments.rays.nx, arguments.rays.ny);
  constexpr int diagonals = stairs_along * stair_voxels;
  const dim3 blocks(blocks_for(std::min(nx, ny) + diagonals, stairs_across), blocks_for(nx + ny - 1, diagonals),
                    arguments.views * chunks);
  constexpr auto kernels = kernel_widths<most_groups>([](auto own) { return code_kernel<own.value>; });
  launch(kernels[divide_up(groups, chunks) - 1], blocks, dim3(warp_lanes, stairs_across, stairs_along), stream,
         arguments, coded, chunks);
}

}  // namespace osem::cuda
