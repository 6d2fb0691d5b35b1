// The spread of a measured response. line_spread.hpp says what a spread is.
#pragma once

#include <vector>

#include "data/physics/distribution.hpp"
#include "data/physics/line_spread.hpp"

namespace osem {

/// Between two measured distances, quantiles are interpolated. Outside them all, the nearest profile is stretched or
/// shrunk, so that its width goes on changing at the mean rate from the first to the last.
class MeasuredSpread : public DepthLevels {
 public:
  MeasuredSpread(const MeasuredResponse& response, double bin_size_mm, double nearest_mm, double farthest_mm);

  [[nodiscard]] double half_width(int level) const;
  [[nodiscard]] double share_below(int level, double offset) const {
    return shapes_[level].share_below(offset * bin_size_mm_);
  }

 private:
  double bin_size_mm_;
  std::vector<Distribution> shapes_;
};

}  // namespace osem
