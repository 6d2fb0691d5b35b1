#include "projector/tables/cpu/regions.hpp"

#include <algorithm>
#include <numeric>

namespace osem::cpu {
namespace {

/// Smaller regions would spend too much of their time on adding up their parts.
constexpr Index fewest_places = 1024;

Range written_bins(const TilePlan& plan, Index slot, std::span<const int> tiles) {
  Range bins{plan.padded_bins(), 0};
  for (const int tile : tiles) {
    if (const std::span<const BinGroup> groups = plan.view(slot, tile).groups; !groups.empty()) {
      bins = {std::min<Index>(bins.begin, groups.front().bin),
              std::max(bins.end, groups.back().bin + plan.group_bins())};
    }
  }
  return {std::min(bins.begin, bins.end), bins.end};
}

}  // namespace

Regions::Regions(const TilePlan& plan, Index slots, Index nx, Index most_side)
    : tiles_(plan.tiles().count()), starts_{0} {
  Index side = most_side;
  while (side > 1 && side * side * fewest_places > plan.places()) {
    --side;
  }
  for (Index region = 1; region <= side * side; ++region) {
    starts_.push_back(std::ssize(tiles_) * region / (side * side));
  }
  // The tiles are numbered row by row. Each band of rows is cut from left to right.
  std::iota(tiles_.begin(), tiles_.end(), 0);
  for (Index band = 0; side > 1 && band < side; ++band) {
    std::ranges::sort(tiles_.begin() + starts_[band * side], tiles_.begin() + starts_[(band + 1) * side], {},
                      [&](int tile) { return std::pair(plan.tiles().voxel(tile, 0) % nx, tile); });
  }

  for (Index slot = 0; slot < slots; ++slot) {
    Index rows = 0;
    for (Index region = 0; region < count(); ++region) {
      const Range bins = written_bins(plan, slot, tiles(region));
      parts_.push_back({bins, rows});
      rows += bins.size();
      part_rows_ = std::max(part_rows_, bins.size());
    }
    view_rows_ = std::max(view_rows_, rows);
  }
}

}  // namespace osem::cpu
