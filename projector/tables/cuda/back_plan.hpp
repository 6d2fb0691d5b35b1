// The GPU's plan for back projection: the bands of each tile of 32 voxels, and the bins that they cover together.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "projector/tables/cuda/bf16_split.hpp"
#include "projector/tables/plan/banded_matrix.hpp"
#include "projector/tile_grid.hpp"

namespace osem::cuda {

inline constexpr int tile_places = 32;
/// A tensor core takes 16 bins at a time: 4 quads.
inline constexpr int step_quads = 4;

/// Far past the last bin: where a voxel that misses the detector starts, and a place without a voxel.
inline constexpr std::int32_t no_first_bin = 1 << 24;

struct alignas(8) BackEntry {
  std::int32_t row;
  std::int32_t first;
};

/// Never empty, so that a kernel can always fetch one step ahead. Its last step may pass the detector by 3 quads.
struct alignas(8) TileWindow {
  std::int32_t first_quad;
  std::int32_t end_quad;

  [[nodiscard]] OSEM_HOST_DEVICE int steps() const { return (end_quad - first_quad + step_quads - 1) / step_quads; }
};

struct BackPlan {
  /// Slot i holds view views[i].
  BackPlan(const BandedMatrix& matrix, std::span<const std::int32_t> views);

  /// The most steps that a tile takes in one view.
  [[nodiscard]] Index longest_window() const;

  TileGrid tiles;
  Buffer<BackEntry> entries;        ///< [slot][tile][place]
  std::vector<TileWindow> windows;  ///< [slot][tile]
  /// The share of a dense product over the windows that would be real work. Low if the tables follow no geometry.
  double density = 0;
};

/// The quads that hold a band which starts anywhere in its first quad.
constexpr Index band_quads(Index taps) { return divide_up(taps + 3, 4); }

/// A quad of zeros, then each row four times, as [row][first bin mod 4][band_quads], so that any band is read by
/// aligned 16-byte loads.
std::vector<float> shifted_rows(const BandedMatrix& matrix);
/// The same, split for tensor cores.
std::vector<SplitQuad> shifted_quads(const BandedMatrix& matrix);

/// A band's weights for quad q of the bins are quad origin + q of those, if q - first_quad is within a row.
struct alignas(8) QuadBand {
  std::int32_t origin;
  std::int32_t first_quad;

  static constexpr QuadBand of(int row, int first_bin, int row_quads) {
    return {1 + (row * 4 + (first_bin & 3)) * row_quads - (first_bin >> 2), first_bin >> 2};
  }

  [[nodiscard]] constexpr int index(int quad, int row_quads) const {
    return static_cast<unsigned>(quad - first_quad) < static_cast<unsigned>(row_quads) ? origin + quad : 0;
  }
};

}  // namespace osem::cuda
