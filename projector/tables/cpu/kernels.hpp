// The CPU's inner loops, compiled for each instruction set and chosen at run time.
// They work on a chunk of slices, stored as [place or bin][width].
#pragma once

#include "projector/tables/cpu/tile_plan.hpp"

namespace osem::cpu {

/// One way to fill the vector lanes.
struct TileKernels {
  Index width_step;  ///< A chunk's width is a multiple of this,
  Index max_width;   ///< and at most this.
  Index group_bins;  ///< For the plan.
  /// sums[bin] += the tile's projection. It may also write the padding past the last bin.
  void (*forward)(const TileView& view, const float* tile, float* sums, Index width);
  /// tile[place] += the back projection. The padding past the last bin must be 0.
  void (*back)(const TileView& view, const float* sinogram, float* tile, Index width);
};

/// One view's measurements, as [bin][width]. `additive` may be null.
struct ViewCounts {
  const float* counts;
  const float* additive;
};

struct Kernels {
  const char* instruction_set;
  TileKernels slices_in_lanes;
  TileKernels taps_in_lanes;  ///< For a single slice.

  /// Whether all the bits of these values are 0.
  bool (*is_zero)(const float* values, Index size);
  /// totals += values
  void (*add)(float* totals, const float* values, Index size);
  /// values = y / (efficiency * values + additive) * efficiency, for `size` elements.
  void (*ratio)(float* values, const float* efficiency, ViewCounts measured, Index size);
  /// The EM update of [places][width] values. The sensitivity has one value a place, or one an element if `per_slice`.
  void (*update)(float* image, const float* correction, const float* inverse_sensitivity, bool per_slice, Index places,
                 Index width);
};

/// The kernels for the best instruction set that this processor has.
Kernels best_kernels();

}  // namespace osem::cpu
