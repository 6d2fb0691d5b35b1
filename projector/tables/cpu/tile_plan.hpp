// The CPU's plan: for each view and tile, the tile's voxels sorted by their first bin. The voxels that touch a few
// neighbouring bins are then one stretch of that list, and neighbours in the list share nearly all their bins.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "projector/tables/plan/banded_matrix.hpp"
#include "projector/tile_grid.hpp"

namespace osem::cpu {

/// Zeros beside each LSF row, and bins past the detector's end: one vector of the widest instruction set.
inline constexpr Index padding = 16;

/// A voxel in a view.
struct Entry {
  static constexpr int place_bits = 10;

  std::int32_t origin;  ///< Its weight in bin d is weights[origin + d].
  std::int32_t packed;  ///< Its first bin, above its place in the tile.

  [[nodiscard]] Index first() const { return packed >> place_bits; }
  [[nodiscard]] Index place() const { return packed & ((1 << place_bits) - 1); }
};

/// Entries [begin, end) are those that touch the group of bins that starts at `bin`.
struct BinGroup {
  std::int32_t bin;
  std::uint16_t begin;
  std::uint16_t end;
};

/// All that a kernel needs for one tile in one view.
struct TileView {
  std::span<const Entry> entries;
  std::span<const BinGroup> groups;
  const float* weights;
  Index taps;  ///< Of the widest band among these entries.
  Index bins;
  // The caller may set the rest.
  Index first_bin = 0;   ///< The bin at which forward projection's sums start.
  Index own_stride = 0;  ///< If not 0, back projection sets its entries' places, this far apart, and does not add.
  /// Memory that the caller needs next. A kernel may fetch these into the cache, a little at a time, while it works.
  std::span<const float> fetch{};
  std::span<const Entry> next_entries{};
  std::span<const BinGroup> next_groups{};
};

class TilePlan {
 public:
  /// Slot i holds view views[i]. `group_bins` is the number of bins that the forward kernel sums at once.
  TilePlan(const BandedMatrix& matrix, std::span<const std::int32_t> views, Index tile_voxels, Index group_bins);

  [[nodiscard]] const TileGrid& tiles() const { return tiles_; }
  [[nodiscard]] Index taps() const { return taps_; }
  /// Images are stored tile by tile, so they have this many places.
  [[nodiscard]] Index places() const { return Index{tiles_.count()} * tiles_.places(); }
  [[nodiscard]] Index padded_bins() const { return bins_ + padding; }
  [[nodiscard]] Index group_bins() const { return group_bins_; }
  [[nodiscard]] TileView view(Index slot, Index tile) const;
  /// The entry's value of U.
  [[nodiscard]] Index row(const Entry& entry) const {
    return static_cast<std::uint32_t>(entry.origin + entry.first() - rows_.lead) /
           static_cast<std::uint32_t>(rows_.stride);
  }

 private:
  /// Where a tile's entries and groups start in its slot's.
  struct Start {
    Index entry = 0;
    Index group = 0;
    Index earlier_taps = 0;  ///< The widest band of the tile that ends here.
  };
  struct Slot {
    std::vector<Start> starts;
    std::vector<BinGroup> groups;
  };

  void plan_slot(const BandedMatrix& matrix, Index slot, Index view);

  TileGrid tiles_;
  PaddedRows rows_;
  Index taps_;
  Index bins_;
  Index group_bins_;
  Index voxels_;
  Buffer<Entry> entries_;  ///< Room for every voxel in each slot.
  std::vector<Slot> slots_;
};

}  // namespace osem::cpu
