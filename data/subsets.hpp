// The ordered subsets of views that OS-EM visits.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "data/support/index.hpp"

namespace osem {

/// A tables file's /subsets as it was stored. -1 pads a row.
struct SubsetTable {
  std::vector<std::int32_t> values;
  std::optional<Index> rows;  ///< Unknown for a flat table.
};

class Subsets {
 public:
  /// Throws InputError if a subset is empty or names a view that does not exist.
  /// A view may be in no subset, or in several.
  Subsets(Index views, const std::vector<std::vector<std::int32_t>>& lists);

  /// View p goes in subset p mod count.
  static Subsets interleaved(Index views, Index count);

  /// The table, if no count is asked for or the count is its number of rows; otherwise interleaved subsets,
  /// by default max(1, round(views / 16)) of them. A flat table needs a count.
  static Subsets choose(Index views, std::optional<Index> count, const std::optional<SubsetTable>& table);

  [[nodiscard]] Index count() const { return static_cast<Index>(starts_.size()) - 1; }
  [[nodiscard]] Index views() const { return views_; }

  /// All the subsets' views, one subset after another. A place in this list is called a slot.
  [[nodiscard]] std::span<const std::int32_t> order() const { return order_; }
  [[nodiscard]] Range slots(Index subset) const { return {starts_[subset], starts_[subset + 1]}; }
  [[nodiscard]] std::span<const std::int32_t> operator[](Index subset) const {
    return order().subspan(starts_[subset], slots(subset).size());
  }

  /// The most views in one subset.
  [[nodiscard]] Index largest() const;
  [[nodiscard]] bool uses_each_view_once() const;

 private:
  Index views_;
  std::vector<std::int32_t> order_;
  std::vector<Index> starts_{0};
};

}  // namespace osem
