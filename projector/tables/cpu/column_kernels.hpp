// The CPU's loops along a column: one voxel of every slice.
#pragma once

#include "projector/tables/plan/rays.hpp"
#include "projector/workspace.hpp"

namespace osem::cpu {

/// A row of LSF_axial without the zeros at its ends: slice z reaches detector row z + first + k with weights[k].
struct AxialBand {
  std::span<const float> weights;
  Index first = 0;
};

/// One tile's columns in one view.
struct TileColumns {
  std::span<const Chunk> chunks;
  std::span<const AxialBand* const> bands;  ///< For each place; null where the tile overhangs the grid.
  const float* factors;                     ///< Attenuation as [place][pitch], or null.
  Index pitch;                              ///< A multiple of `padding`, and at least the chunks' total width.
  float* lines;                             ///< Room for two columns, each between zeros as long as any band.
  Index line_stride;
};

struct ColumnKernels {
  /// to = blur(attenuation * from). Each is a pointer for each chunk.
  void (*spread)(const TileColumns& columns, const float* const* from, float* const* to);
  /// The transpose: to += attenuation * blur'(from)
  void (*gather)(const TileColumns& columns, const float* const* from, float* const* to);
  /// One column of exp(-integral of mu), for mu as [voxel][pitch].
  void (*attenuate)(const Rays& rays, int view, int voxel, const float* mu, Index pitch, float* factors);
};

/// The kernels for the best instruction set that this processor has.
ColumnKernels best_column_kernels();

}  // namespace osem::cpu
