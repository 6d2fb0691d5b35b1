#include "data/subsets.hpp"

#include <algorithm>
#include <cmath>

#include "data/support/limits.hpp"
#include "data/support/validity.hpp"

namespace osem {
namespace {

Subsets from_table(Index views, const std::vector<std::int32_t>& values, Index rows) {
  const auto size = static_cast<Index>(values.size());
  if (rows < 1 || size % rows != 0) {
    throw InputError("/subsets has ", size, " values, which do not make ", rows,
                     " equal rows: give its number of rows with {subsets}");
  }
  std::vector<std::vector<std::int32_t>> lists(rows);
  for (Index index = 0; index < size; ++index) {
    if (values[index] != -1) {
      lists[index / (size / rows)].push_back(values[index]);
    }
  }
  return {views, lists};
}

}  // namespace

Subsets::Subsets(Index views, const std::vector<std::vector<std::int32_t>>& lists) : views_(views) {
  check_count("views", views, limits::views);
  check_count("subsets", static_cast<Index>(lists.size()), limits::views);
  for (const auto& list : lists) {
    if (list.empty()) {
      throw InputError("row ", count(), " of /subsets holds no view: remove it");
    }
    if (const auto bad = find_bad<std::int32_t>(list, [views](Index view) { return view < 0 || view >= views; })) {
      throw InputError("row ", count(), " of /subsets holds view ", list[*bad], " but there are ", views,
                       " views: they count from 0, and -1 pads a row");
    }
    order_.insert(order_.end(), list.begin(), list.end());
    starts_.push_back(static_cast<Index>(order_.size()));
  }
  check_count("views in /subsets", starts_.back(), limits::views);
}

Subsets Subsets::interleaved(Index views, Index count) {
  if (count < 1 || count > views) {
    throw InputError("cannot split ", views, " views into ", count, " subsets: {subsets} must be from 1 to ", views);
  }
  std::vector<std::vector<std::int32_t>> lists(count);
  for (std::int32_t view = 0; view < views; ++view) {
    lists[view % count].push_back(view);
  }
  return {views, lists};
}

Subsets Subsets::choose(Index views, std::optional<Index> count, const std::optional<SubsetTable>& table) {
  if (table && !table->rows) {
    if (!count) {
      throw InputError("/subsets is flat, so its number of rows is unknown: give it with {subsets}");
    }
    return from_table(views, table->values, *count);
  }
  if (table && (!count || count == table->rows)) {
    return from_table(views, table->values, *table->rows);
  }
  constexpr double usual_views = 16;
  return interleaved(views, count.value_or(std::max(1L, std::lround(static_cast<double>(views) / usual_views))));
}

Index Subsets::largest() const {
  Index views = 0;
  for (Index subset = 0; subset < count(); ++subset) {
    views = std::max(views, slots(subset).size());
  }
  return views;
}

bool Subsets::uses_each_view_once() const {
  std::vector<int> uses(views_);
  for (const std::int32_t view : order_) {
    ++uses[view];
  }
  return std::ranges::all_of(uses, [](int count) { return count == 1; });
}

}  // namespace osem
