// The CPU stores a batch as chunks of slices, each as [place or bin][width].
#pragma once

#include <span>
#include <vector>

#include "data/support/buffer.hpp"
#include "data/support/index.hpp"

namespace osem::cpu {

/// A few vectors of slices: as many as a kernel holds in registers. Only a batch's last chunk is wider than its slices.
struct Chunk {
  Range slices;
  Index width = 0;
};

/// An array for each chunk.
using ChunkArrays = std::vector<Buffer<float>>;

inline ChunkArrays make_arrays(std::span<const Chunk> chunks, Index rows) {
  ChunkArrays arrays;
  for (const Chunk& chunk : chunks) {
    arrays.emplace_back(rows * chunk.width, 0.0F);
  }
  return arrays;
}

/// The sum of the chunks' widths.
inline Index total_width(std::span<const Chunk> chunks) {
  return chunks.back().slices.begin + chunks.back().width - chunks.front().slices.begin;
}

}  // namespace osem::cpu
