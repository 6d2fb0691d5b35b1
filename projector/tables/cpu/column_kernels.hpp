// The CPU's loops along a column: one voxel of every slice.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "data/support/index.hpp"

namespace osem::cpu {

/// A row of LSF_axial without the zeros at its ends, but for one that makes the count odd: slice z reaches detector
/// row z + first + k with weights[k].
struct AxialBand {
  std::span<const float> weights;
  Index first = 0;
};

/// A voxel that reaches the detector in a view.
struct Column {
  Index place;
  AxialBand band;
  const float* factors;  ///< Its attenuation.
  float* line;           ///< Its slices side by side, between zeros as long as the band.
};

/// Some slices of one chunk that a kernel takes at once.
struct ColumnBlock {
  Index chunk;
  Index width;   ///< Of the chunk.
  Index offset;  ///< In the chunk.
  Index slice;
};

/// A column cut into blocks. Those in list n have n vectors, and those in list 0 a single slice.
using ColumnBlocks = std::array<std::vector<ColumnBlock>, 5>;

/// Spreading fills this many lines before it blurs them, so columns that far apart may share one.
inline constexpr Index lines_at_once = 8;

/// One tile's columns in one view.
struct TileColumns {
  const ColumnBlocks* blocks;
  Range spare_slices;  ///< What the last chunk has past the last slice.
  std::span<const Column> columns;
};

/// A ray's passage through a column of mu.
struct Crossing {
  std::int32_t column;
  float length_cm;
};

struct ColumnKernels {
  Index lanes;
  /// to = blur(attenuation * from), by way of the lines. Each is a pointer for each chunk.
  void (*spread)(const TileColumns& tile, const float* const* from, float* const* to);
  /// The transpose: to += attenuation * blur'(lines)
  void (*gather)(const TileColumns& tile, float* const* to);
  /// One column of exp(-integral of mu), for mu as [column][pitch]. The pitch is a multiple of `padding`.
  void (*attenuate)(std::span<const Crossing> ray, const float* mu, Index pitch, float* factors);
};

/// The kernels for the best instruction set that this processor has.
ColumnKernels best_column_kernels();

}  // namespace osem::cpu
