#include "data/physics/distribution.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace osem {
namespace {

/// The line through the points (from, to), held level past its ends.
double interpolate(const std::vector<double>& from, const std::vector<double>& to, double at) {
  if (at <= from.front()) {
    return to.front();
  }
  if (at >= from.back()) {
    return to.back();
  }
  const auto next = std::ranges::lower_bound(from, at) - from.begin();
  return std::lerp(to[next - 1], to[next], (at - from[next - 1]) / (from[next] - from[next - 1]));
}

}  // namespace

Distribution::Distribution(const Profile& profile) {
  const std::vector<double>& at = profile.positions_mm;
  positions_mm_.push_back(at[0] - (at[1] - at[0]) / 2);
  shares_.push_back(0);
  for (std::size_t index = 0; index < at.size(); ++index) {
    const double step = index + 1 < at.size() ? at[index + 1] - at[index] : at[index] - at[index - 1];
    const double edge = at[index] + step / 2;
    shares_.push_back(shares_.back() + profile.values[index] * (edge - positions_mm_.back()));
    positions_mm_.push_back(edge);
  }
  const double total = shares_.back();
  for (double& share : shares_) {
    share /= total;
  }
}

double Distribution::share_below(double position_mm) const { return interpolate(positions_mm_, shares_, position_mm); }

double Distribution::quantile(double share) const { return interpolate(shares_, positions_mm_, share); }

Distribution Distribution::trimmed(double tail) const {
  Distribution result;
  const auto add = [&](double position_mm, double share) {
    result.positions_mm_.push_back(position_mm);
    result.shares_.push_back(share);
  };
  add(quantile(tail), 0);
  for (std::size_t knot = 0; knot < shares_.size(); ++knot) {
    if (shares_[knot] > tail && shares_[knot] < 1 - tail) {
      add(positions_mm_[knot], (shares_[knot] - tail) / (1 - 2 * tail));
    }
  }
  add(quantile(1 - tail), 1);
  return result;
}

Distribution Distribution::stretched(double factor) const {
  Distribution result = *this;
  const double median_mm = quantile(0.5);
  for (double& position_mm : result.positions_mm_) {
    position_mm = median_mm + factor * (position_mm - median_mm);
  }
  return result;
}

Distribution Distribution::moved_towards(const Distribution& other, double fraction) const {
  Distribution result;
  std::ranges::merge(shares_, other.shares_, std::back_inserter(result.shares_));
  for (std::size_t knot = 0; knot < result.shares_.size(); ++knot) {
    // A repeated share may be a stretch with no counts, whose far end is the quantile of a share just above.
    const bool repeated = knot > 0 && result.shares_[knot] == result.shares_[knot - 1];
    const double share = repeated ? std::nextafter(result.shares_[knot], 1.0) : result.shares_[knot];
    result.positions_mm_.push_back(std::lerp(quantile(share), other.quantile(share), fraction));
  }
  return result;
}

}  // namespace osem
