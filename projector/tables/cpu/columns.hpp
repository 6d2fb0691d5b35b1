// Attenuation and the axial response. Both act along a voxel's column and depend on the view, so they turn the image
// into a view's own image, a tile at a time, and the in-plane kernels then take that as they would any other.
#pragma once

#include <optional>

#include "data/tables.hpp"
#include "projector/tables/cpu/column_kernels.hpp"
#include "projector/tile_grid.hpp"

namespace osem::cpu {

class Columns {
 public:
  /// All views' attenuation is kept if it fits in `cache_bytes`, and otherwise computed at each use.
  Columns(const Tables& tables, const TileGrid& tiles, Workspace& workspace, Layout layout,
          const AttenuationSlices& attenuation, int threads, Index cache_bytes);

  /// If not, a view's image is the image itself.
  [[nodiscard]] bool is_active() const { return rays_ || !bands_.empty(); }

  // These are called by the worker threads. See ColumnKernels.
  void spread(Index view, Index tile, const float* const* from, float* const* to);
  void gather(Index view, Index tile, const float* const* from, float* const* to);

 private:
  struct Scratch {
    std::vector<const AxialBand*> bands;
    Buffer<float> lines;
    Buffer<float> factors;
  };

  [[nodiscard]] Index tile_size() const { return tiles_.places() * pitch_; }
  void attenuate(Index view, Index tile, float* factors) const;
  TileColumns tile_columns(Index view, Index tile);

  Tables tables_;
  TileGrid tiles_;
  Layout layout_;
  Index pitch_;
  Index margin_;
  ColumnKernels kernels_;
  std::vector<AxialBand> bands_;  ///< For each LSF row; none without an axial response.
  std::optional<RayPlan> rays_;
  std::optional<Array> mu_;         ///< [voxel][pitch]
  std::shared_ptr<float> factors_;  ///< [view][tile][place][pitch], if they are kept.
  std::vector<Scratch> scratch_;
};

}  // namespace osem::cpu
