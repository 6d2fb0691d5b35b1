// Attenuation and the axial response. Both act along a voxel's column and depend on the view, so they turn the image
// into a view's own image, a tile at a time, and the in-plane kernels then take that as they would any other.
#pragma once

#include <optional>

#include "projector/tables/cpu/attenuator.hpp"

namespace osem::cpu {

class Columns {
 public:
  Columns(const CpuPlan& system, Workspace& workspace, const Layout& layout, const AttenuationSlices& attenuation,
          int threads);

  /// If not, a view's image is the image itself.
  [[nodiscard]] bool is_active() const { return attenuator_ || !bands_.empty(); }

  // These are called by the worker threads, and touch only the places that reach the detector. See ColumnKernels.
  void spread(Index slot, Index tile, const float* const* from, float* const* to);
  void gather(Index slot, Index tile, const float* const* from, float* const* to);
  /// What they will read that is unlikely to be in a cache.
  [[nodiscard]] std::span<const float> needs(Index slot, Index tile) const {
    return attenuator_ ? attenuator_->kept_columns(slot, tile) : std::span<const float>();
  }

 private:
  struct Scratch {
    Buffer<Column> columns;
    Buffer<float> lines;
  };

  TileColumns tile_columns(Index slot, Index tile);

  const TilePlan& plan_;
  Range spare_slices_;
  Index pitch_;
  Index margin_;
  ColumnKernels kernels_;
  ColumnBlocks blocks_;
  Buffer<float> ones_;                       ///< The factors of a column that has none.
  std::vector<std::vector<float>> weights_;  ///< Of the bands. Neighbouring rows that are alike share them.
  std::vector<AxialBand> bands_;             ///< For each LSF row; none without an axial response.
  std::optional<Attenuator> attenuator_;
  std::vector<Scratch> scratch_;
};

}  // namespace osem::cpu
