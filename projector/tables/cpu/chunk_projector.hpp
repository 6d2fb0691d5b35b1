// The matrix before normalization, applied by all threads. One thread computes each sum, in an order that the plan
// alone fixes, so neither the thread count nor the way that slices are chunked changes a bit.
#pragma once

#include <functional>

#include "projector/tables/cpu/columns.hpp"
#include "projector/tables/cpu/cpu_plan.hpp"

namespace osem::cpu {

/// Whether back projection serves the tiles in which the image is 0.
enum class ZeroTiles : std::uint8_t { included, skipped };

/// Projects one set of chunks, and holds the memory that this takes.
class ChunkProjector {
 public:
  /// Called on a worker thread, with denormal numbers flushed, for the sums of one view or of one tile.
  using Visit = std::function<void(const Chunk& chunk, Index slot_or_tile, float* sums)>;

  ChunkProjector(const CpuPlan& system, Workspace& workspace, const Layout& layout,
                 const AttenuationSlices& attenuation, int threads);

  /// An upper bound on the floats that it allocates for each unit of width, apart from its Columns.
  static Index floats_per_slice(const CpuPlan& system, int threads);
  /// The same for those that it takes from the workspace during a forward projection.
  static Index borrowed_per_slice(const CpuPlan& system, int threads);

  [[nodiscard]] bool has_columns() const { return columns_.is_active(); }

  // The first two leave a sinogram for each slot, as `visit` left it, and the third back-projects those.
  void forward(Range slots, const Array& image, const Visit& finish);
  void prepare(Range slots, const Visit& fill);
  /// `finish` is going to touch `image`, so each of its tiles is fetched in time.
  void back(Range slots, const Visit& finish, const Array& image, ZeroTiles zero_tiles);
  /// x += the back projection of sinograms, as [slot][padded bin], that all slices share. It needs columns and a
  /// banded plan.
  void back_uniform(Range slots, std::span<const float> sinograms, Array& x);

 private:
  /// An array for each chunk.
  using ChunkArrays = std::vector<Buffer<float>>;

  /// A thread's own memory. Each array has a share for each chunk of its task.
  struct Scratch {
    Buffer<float> sums;        ///< Some views' parts in forward projection, a tile in back projection.
    Buffer<float> view_tiles;  ///< A view's own image.
    Buffer<float*> sums_of;    ///< These are for each chunk.
    Buffer<float*> view_tile_of;
    Buffer<const float*> image_tile_of;
  };

  /// What a thread does at a time. It has one chunk, or all of them if they share columns.
  struct Task {
    Range chunks;
    Scratch& scratch;
  };

  [[nodiscard]] ChunkArrays make_arrays(Index rows) const;
  /// The bins of the subset's view number `index`.
  [[nodiscard]] float* sinogram(Index chunk, Index index);
  [[nodiscard]] float* histogram(Index chunk, Index index);
  [[nodiscard]] Index tile_size(Index chunk) const { return system_.first.tiles().places() * chunks_[chunk].width; }
  [[nodiscard]] std::span<const float> tile_of(const Array& image, Index chunk, Index tile) const;
  [[nodiscard]] bool is_zero(const Task& task, const Array& image, Index tile) const;

  /// Calls task(index) for each index below `count`, with denormal numbers flushed.
  void for_each(Index count, const std::function<void(Index index)>& task) const;
  /// The sets of chunks that tasks have, and the calling thread's task for one of them.
  [[nodiscard]] Index groups() const { return columns_.is_active() ? 1 : std::ssize(chunks_); }
  [[nodiscard]] Task start_task(Index group);

  /// Where a region's part of a view is summed. `first_slot` is the subset's, and `own` has the task's slots.
  [[nodiscard]] float* part(const Task& task, Index chunk, Index slot, Index region, Index first_slot, Range own);
  void forward_region(const Task& task, Index region, Index first_slot, Range own, const Array& image);
  void add_part(Index chunk, Index slot, Index region, float* part, float* sums) const;

  void back_basis(Range indices);
  void back_tile(const Task& task, Range pass, Index tile, const Array& image);

  const CpuPlan& system_;
  Workspace& workspace_;
  Index shared_floats_;  ///< 0 unless threads share out a view's regions.
  std::vector<Chunk> chunks_;
  int threads_;
  Columns columns_;
  Index histogram_rows_;
  Index part_rows_;
  ChunkArrays sinograms_;
  float* shared_parts_ = nullptr;  ///< Those floats, as [chunk][view][row][width], during `forward`.
  ChunkArrays histograms_;         ///< Low rank: those of one pass.
  ChunkArrays carried_;            ///< Low rank: the back projection of the passes so far.
  std::vector<Scratch> scratch_;
};

}  // namespace osem::cpu
