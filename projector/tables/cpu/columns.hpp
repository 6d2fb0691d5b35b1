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

  /// An upper bound on its memory for a stack of this width.
  static Index bytes(const CpuPlan& system, Index width, bool is_attenuated, int threads);

  /// If not, a view's image is the image itself.
  [[nodiscard]] bool is_active() const { return attenuator_ || has_blur_; }

  // These are called by the worker threads, and touch only the places that reach the detector. See ColumnKernels.
  void spread(Index slot, Index tile, const float* const* from, float* const* to);
  /// Takes the view's own image from the thread's `lines`, which are [place][line_stride].
  void gather(Index slot, Index tile, float* const* to);
  /// The same for a view's own image that has one value for all the slices of a place.
  void gather_uniform(Index slot, Index tile, const float* values, float* const* to);
  [[nodiscard]] float* lines();
  [[nodiscard]] Index line_stride() const { return pitch_ + margin_; }
  /// What they will read that is unlikely to be in a cache.
  [[nodiscard]] std::span<const float> needs(Index slot, Index tile) const {
    return attenuator_ ? attenuator_->kept_columns(slot, tile) : std::span<const float>();
  }

 private:
  /// What the LSF rows of one run have in common.
  struct Response {
    std::vector<float> weights;
    Index first = 0;
    std::vector<float> seen;  ///< For each slice, the sum of the weights that land on the detector's rows.
  };
  struct Scratch {
    Buffer<Column> columns;
    Buffer<float> lines;
  };

  void add_response(std::span<const float> row);
  /// Lists the tile's columns, and calls adjust(column, its index, its response) on each.
  template <class Adjust>
  std::span<const Column> list_columns(Index slot, Index tile, Adjust adjust);

  const TilePlan& plan_;
  bool has_blur_;
  Range spare_slices_;
  Index pitch_;
  Index margin_;
  ColumnKernels kernels_;
  ColumnBlocks blocks_;
  Buffer<float> ones_;  ///< The factors of a column that has none.
  std::vector<Response> responses_;
  std::vector<std::int32_t> response_of_row_;  ///< Empty without an axial response.
  std::optional<Attenuator> attenuator_;
  std::vector<Scratch> scratch_;
};

}  // namespace osem::cpu
