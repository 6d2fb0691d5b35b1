// A profile as a distribution of counts along a line.
#pragma once

#include <vector>

#include "data/physics/response.hpp"

namespace osem {

/// The share of the counts below each position, linear between knots.
class Distribution {
 public:
  /// The profile needs two positions or more, and a sum above 0.
  explicit Distribution(const Profile& profile);

  [[nodiscard]] double share_below(double position_mm) const;
  /// The inverse: where that share is reached.
  [[nodiscard]] double quantile(double share) const;

  /// Without this share of the counts at each end.
  [[nodiscard]] Distribution trimmed(double tail) const;
  /// This many times as wide, about its median.
  [[nodiscard]] Distribution stretched(double factor) const;
  /// Each quantile moved this fraction of the way to the other's. Unlike a mean of the values, that turns one peak
  /// into one peak, and two Gaussians into the Gaussian between them.
  [[nodiscard]] Distribution moved_towards(const Distribution& other, double fraction) const;

 private:
  Distribution() = default;

  std::vector<double> positions_mm_;
  std::vector<double> shares_;  ///< From 0 to 1, never falling.
};

}  // namespace osem
