// A float as the sum of two bfloat16 numbers, which keeps 16 of its 24 bits and all of its range. Tensor cores
// multiply two such sums in three products; the fourth, low times low, is below the rounding.
#pragma once

#include <bit>
#include <cstdint>

#include "data/model.hpp"
#include "data/support/index.hpp"

namespace osem::cuda {

/// The high part in the low 16 bits, and the remainder above it.
OSEM_HOST_DEVICE inline std::uint32_t split_bf16(float value) {
  const auto nearest = [](float number) {
    const auto bits = std::bit_cast<std::uint32_t>(number);
    return (bits + 0x7FFFU + (bits >> 16U & 1U)) & 0xFFFF0000U;
  };
  const std::uint32_t high = nearest(value);
  return high >> 16U | nearest(value - std::bit_cast<float>(high));
}

/// Four neighbouring bins, in the order in which one thread feeds them to a tensor core.
struct alignas(16) SplitQuad {
  std::uint32_t high01;
  std::uint32_t high23;
  std::uint32_t low01;
  std::uint32_t low23;
};

/// From four results of split_bf16.
OSEM_HOST_DEVICE inline SplitQuad make_quad(std::uint32_t a, std::uint32_t b, std::uint32_t c, std::uint32_t d) {
  return {(a & 0xFFFFU) | b << 16U, (c & 0xFFFFU) | d << 16U, a >> 16U | (b & 0xFFFF0000U),
          c >> 16U | (d & 0xFFFF0000U)};
}

/// The column in which a slice is stored among its group of 16. This order leaves each thread of the tensor kernel
/// with four neighbouring slices of the result.
OSEM_HOST_DEVICE inline int slice_column(int slice) { return (slice & ~14) | (slice & 2) << 2 | (slice & 12) >> 1; }

/// A cache line holds two columns of four quads, which is what a quarter-warp loads at once. `line_stride` is the
/// distance from a quad to the fourth after it.
OSEM_HOST_DEVICE inline Index quad_offset(int quad, int column, Index line_stride) {
  return (quad >> 2) * line_stride + ((column >> 1) * 8 + (quad & 3) * 2 + (column & 1));
}

}  // namespace osem::cuda
