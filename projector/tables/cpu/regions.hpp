// The tiles, in a few compact regions of nearly equal size. A region reaches only a part of each view, so a thread
// that keeps to one shares little memory with the others. They depend on the plan alone, since they order the sums.
#pragma once

#include "projector/tables/cpu/tile_plan.hpp"

namespace osem::cpu {

class Regions {
 public:
  /// What one region adds to one view.
  struct Part {
    Range bins;       ///< Those that the forward kernel may write.
    Index first_row;  ///< Where it starts if the view's parts are stored one after another.
  };

  /// Makes up to `most_side` x `most_side` of them.
  Regions(const TilePlan& plan, Index slots, Index nx, Index most_side);

  [[nodiscard]] Index count() const { return std::ssize(starts_) - 1; }
  [[nodiscard]] std::span<const int> tiles(Index region) const {
    return std::span(tiles_).subspan(starts_[region], starts_[region + 1] - starts_[region]);
  }
  [[nodiscard]] const Part& part(Index slot, Index region) const { return parts_[slot * count() + region]; }
  /// The most bins in a part,
  [[nodiscard]] Index part_rows() const { return part_rows_; }
  /// and in all the parts of a view.
  [[nodiscard]] Index view_rows() const { return view_rows_; }

 private:
  std::vector<int> tiles_;
  std::vector<Index> starts_;
  std::vector<Part> parts_;
  Index part_rows_ = 0;
  Index view_rows_ = 0;
};

}  // namespace osem::cpu
