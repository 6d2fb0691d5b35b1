// The counts of a window, in the rows and views that are not dead.
#pragma once

#include <algorithm>

#include "tools/model/count_review.hpp"

namespace osem {

struct LiveCounts {
  double counts = 0;  ///< In the mean time slot.
  double event = 0;   ///< The least value above 0. One event weighs at most this.
  double bins = 0;
};

inline LiveCounts sum_live_counts(const ScanSource& scan, Index window, const CountReview& review) {
  const ScanShape& shape = scan.header.shape;
  LiveCounts sum{
      0, 1e30,
      static_cast<double>(review.active_rows.size() * (shape.views - std::ssize(review.dead_views)) * shape.bins)};
  for (Index slot = 0; slot < scan.acquisition().time_slots; ++slot) {
    for (Index row = review.active_rows.begin; row < review.active_rows.end; row += 128) {
      for (const float value : scan.read({row, std::min(row + 128, review.active_rows.end)}, {window, slot}).counts) {
        if (value > 0) {
          sum.counts += value / static_cast<double>(scan.acquisition().time_slots);
          sum.event = std::min<double>(sum.event, value);
        }
      }
    }
  }
  return sum;
}

}  // namespace osem
