// A stable sort by small whole keys, which also says where each key starts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "data/support/index.hpp"

namespace osem {

template <class Item>
class CountingSort {
 public:
  void clear() { items_.clear(); }
  void add(Index key, const Item& item) { items_.emplace_back(static_cast<std::int32_t>(key), item); }
  [[nodiscard]] Index size() const { return static_cast<Index>(items_.size()); }

  /// Writes the items in order. Their keys must be in `keys`.
  void sort(Range keys, Item* sorted) {
    keys_ = keys;
    starts_.assign(keys.size() + 2, 0);
    for (const auto& [key, item] : items_) {
      ++starts_[key - keys.begin + 2];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (const auto& [key, item] : items_) {
      sorted[starts_[key - keys.begin + 1]++] = item;
    }
  }

  /// After sort: how many items have a key below this one, which may be any number.
  [[nodiscard]] std::int32_t below(Index key) const {
    return starts_[std::clamp(key, keys_.begin, keys_.end) - keys_.begin];
  }

 private:
  std::vector<std::pair<std::int32_t, Item>> items_;
  std::vector<std::int32_t> starts_;
  Range keys_;
};

}  // namespace osem
