// One tensor-core product of two-term bfloat16 splits: [16 x 16] times [16 x 8]. With g = lane / 4 and t = lane % 4,
// a thread holds four of the 16 inner indices (the same four on both sides), rows g and g + 8 on the left, column g on
// the right, and of the result, columns 2t and 2t + 1 of rows g and g + 8.
#pragma once

#include <array>

#include "projector/cuda/async_copy.cuh"
#include "projector/tables/cuda/bf16_split.hpp"
#include "projector/tables/cuda/kernels.hpp"

namespace osem::cuda {

/// Four values of the inner index, split with the hardware's conversion.
__device__ inline SplitQuad split_quad(float a, float b, float c, float d) {
  SplitQuad quad{};
#if __CUDA_ARCH__ >= 800
  const auto nearest = [](float lower, float upper) {
    std::uint32_t pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(upper), "f"(lower));
    return pair;
  };
  const auto remainder = [&](float lower, float upper, std::uint32_t high) {
    return nearest(lower - __uint_as_float(high << 16U), upper - __uint_as_float(high & 0xFFFF0000U));
  };
  quad.high01 = nearest(a, b);
  quad.high23 = nearest(c, d);
  quad.low01 = remainder(a, b, quad.high01);
  quad.low23 = remainder(c, d, quad.high23);
#endif
  return quad;
}

/// sums += the product of rows g (`upper`) and g + 8 (`lower`) with `right`, as {upper's two columns, lower's}.
/// In a `LongSum` (see is_long_sum) the product is formed apart, and added with proper rounding.
template <bool LongSum>
__device__ void multiply_add(const SplitQuad& upper, const SplitQuad& lower, const SplitQuad& right, Pack<4>& sums) {
#if __CUDA_ARCH__ >= 800
  Pack<4> result = LongSum ? Pack<4>{} : sums;
  const auto add = [&](std::uint32_t a0, std::uint32_t a1, std::uint32_t a2, std::uint32_t a3, std::uint32_t b0,
                       std::uint32_t b1) {
    float* d = result.values;
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));
  };
  add(upper.low01, lower.low01, upper.low23, lower.low23, right.high01, right.high23);
  add(upper.high01, lower.high01, upper.high23, lower.high23, right.low01, right.low23);
  add(upper.high01, lower.high01, upper.high23, lower.high23, right.high01, right.high23);
  if constexpr (LongSum) {
    sums.add(result);
  } else {
    sums = result;
  }
#else
  __trap();  // No plan sends an older GPU here.
#endif
}

/// A cached load that the assembler leaves where it is written, as it must for a load with a memory order.
__device__ inline SplitQuad load_now(const SplitQuad* address) {
  SplitQuad quad;
  asm volatile("ld.relaxed.cta.global.v4.b32 {%0,%1,%2,%3}, [%4];"
               : "=r"(quad.high01), "=r"(quad.high23), "=r"(quad.low01), "=r"(quad.low23)
               : "l"(address)
               : "memory");
  return quad;
}

/// A value that all lanes share, in a form that tells the compiler so: branches on it then cost a warp nothing.
__device__ inline int uniform(int value) { return __shfl_sync(whole_warp, value, 0); }

}  // namespace osem::cuda
