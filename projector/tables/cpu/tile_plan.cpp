#include "projector/tables/cpu/tile_plan.hpp"

#include "data/support/parallel.hpp"
#include "projector/tables/plan/counting_sort.hpp"

namespace osem::cpu {

TilePlan::TilePlan(const BandedMatrix& matrix, std::span<const std::int32_t> views, Index tile_voxels, Index group_bins)
    : tiles_(matrix.tables.shape().ny, matrix.tables.shape().nx, tile_voxels),
      rows_(matrix, padding, padding),
      taps_(matrix.taps),
      bins_(matrix.bins),
      group_bins_(group_bins),
      voxels_(matrix.voxels()),
      entries_(views.size() * voxels_),
      slots_(views.size()) {
  parallel_for(static_cast<Index>(views.size()), [&](Index slot) { plan_slot(matrix, slot, views[slot]); });
}

void TilePlan::plan_slot(const BandedMatrix& matrix, Index slot, Index view) {
  auto& [starts, groups] = slots_[slot];
  starts.emplace_back();
  CountingSort<Entry> order;
  for (int tile = 0; tile < tiles_.count(); ++tile) {
    order.clear();
    Range firsts{bins_, -taps_};
    Index taps = 0;
    tiles_.for_each_voxel(tile, [&](int place, int voxel) {
      if (const Band band = matrix.band(view, voxel); matrix.reaches_detector(band)) {
        order.add(band.first, {rows_.origin(band), band.first * (1 << Entry::place_bits) + place});
        firsts = {std::min<Index>(firsts.begin, band.first), std::max<Index>(firsts.end, band.first + 1)};
        taps = std::max<Index>(taps, band.taps);
      }
    });
    if (order.size() > 0) {
      order.sort(firsts, &entries_[slot * voxels_ + starts.back().entry]);
      const Index end_bin = std::min(bins_, firsts.end - 1 + taps);
      for (Index bin = std::max<Index>(0, firsts.begin); bin < end_bin; bin += group_bins_) {
        const auto begin = static_cast<std::uint16_t>(order.below(bin - taps + 1));
        const auto end = static_cast<std::uint16_t>(order.below(bin + group_bins_));
        if (begin < end) {
          groups.push_back({static_cast<std::int32_t>(bin), begin, end});
        }
      }
    }
    starts.push_back({starts.back().entry + order.size(), static_cast<Index>(groups.size()), taps});
  }
  groups.shrink_to_fit();
}

TileView TilePlan::view(Index slot, Index tile) const {
  const Start& start = slots_[slot].starts[tile];
  const Start& end = slots_[slot].starts[tile + 1];
  return {std::span(entries_).subspan(slot * voxels_ + start.entry, end.entry - start.entry),
          std::span(slots_[slot].groups).subspan(start.group, end.group - start.group), rows_.values.data(),
          end.earlier_taps, bins_};
}

}  // namespace osem::cpu
