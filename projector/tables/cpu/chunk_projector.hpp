// The matrix before normalization, applied by all threads. One thread computes each sum, in an order that the plan
// alone fixes, so neither the thread count nor the way that slices are chunked changes a bit.
#pragma once

#include <functional>

#include "projector/tables/cpu/columns.hpp"
#include "projector/tables/cpu/cpu_plan.hpp"

namespace osem::cpu {

/// Projects one set of chunks, and holds the memory that this takes.
class ChunkProjector {
 public:
  /// Called on a worker thread, with denormal numbers flushed, for the sums of one view or of one tile.
  using Visit = std::function<void(const Chunk& chunk, Index slot_or_tile, float* sums)>;

  ChunkProjector(const CpuPlan& system, Workspace& workspace, const Layout& layout,
                 const AttenuationSlices& attenuation, int threads);

  /// An upper bound on the floats that it allocates for each unit of width, apart from attenuation.
  static Index floats_per_slice(const CpuPlan& system, int threads);

  [[nodiscard]] bool has_columns() const { return columns_.is_active(); }

  // The first two leave a sinogram for each slot, as `visit` left it, and the third back-projects those.
  void forward(Range slots, const Array& image, const Visit& finish);
  void prepare(Range slots, const Visit& fill);
  /// `finish` is going to touch `image`, so each of its tiles is fetched in time.
  void back(Range slots, const Visit& finish, const Array& image);

 private:
  /// An array for each chunk.
  using ChunkArrays = std::vector<Buffer<float>>;

  /// A thread's own memory. Each array has a part for each chunk of its task.
  struct Scratch {
    Buffer<float> sums;        ///< A histogram in forward projection, a tile in back projection.
    Buffer<float> view_tiles;  ///< A view's own image.
    std::vector<float*> sum_parts;
    std::vector<float*> view_parts;
    std::vector<const float*> image_parts;
  };

  [[nodiscard]] ChunkArrays make_arrays(Index rows) const;
  /// The bins of the subset's view number `index`.
  [[nodiscard]] float* sinogram(Index chunk, Index index);
  /// Calls task(chunk, index) for each index below `count`, with denormal numbers flushed.
  void for_each(Index count, const std::function<void(Index chunk, Index index)>& task) const;
  /// Calls task(chunks, index, the thread's scratch). It gets one chunk at a time, or all if they share columns.
  void for_each_group(Index count, const std::function<void(Range chunks, Index index, Scratch& scratch)>& task);
  void forward_views(Range group, Range slots, Index first_index, const Array& image, Scratch& scratch);
  void back_basis(Range indices);
  void back_tile(Range group, Range pass, Index tile, const Array& image, Scratch& scratch);

  [[nodiscard]] Index tile_size(Index chunk) const { return system_.first.tiles().places() * chunks_[chunk].width; }
  [[nodiscard]] float* histogram(Index chunk, Index index);

  const CpuPlan& system_;
  std::vector<Chunk> chunks_;
  int threads_;
  Columns columns_;
  Index histogram_rows_ = 0;
  ChunkArrays sinograms_;
  ChunkArrays histograms_;  ///< Low rank: those of one pass.
  ChunkArrays carried_;     ///< Low rank: the back projection of the passes so far.
  std::vector<Scratch> scratch_;
};

}  // namespace osem::cpu
