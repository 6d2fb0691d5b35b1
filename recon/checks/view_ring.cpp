#include "recon/checks/view_ring.hpp"

#include <algorithm>
#include <cmath>

#include "data/support/statistics.hpp"

namespace osem {
namespace {

constexpr double round_deg = 360;

double within_round(double angle_deg) { return angle_deg - round_deg * std::floor(angle_deg / round_deg); }

}  // namespace

ViewRing::ViewRing(std::span<const double> angles_deg, std::span<const Index> views)
    : views_(views.begin(), views.end()) {
  if (views_.empty()) {
    return;
  }
  const auto own_deg = [&](Index index) { return within_round(angles_deg[index]); };
  std::ranges::stable_sort(views_, {}, own_deg);
  std::vector<double> gaps{own_deg(views_.front()) + round_deg - own_deg(views_.back())};
  for (Index place = 1; place < size(); ++place) {
    gaps.push_back(own_deg(views_[place]) - own_deg(views_[place - 1]));
  }
  const auto widest = std::ranges::max_element(gaps);
  std::rotate(views_.begin(), views_.begin() + (widest - gaps.begin()), views_.end());
  for (const Index index : views_) {
    angles_deg_.push_back(within_round(own_deg(index) - own_deg(views_.front())));
  }
  gaps.erase(widest);
  std::erase_if(gaps, [](double gap) { return gap < 1e-3; });
  // Not the median, since a second rotation may repeat each angle but for a little.
  step_deg_ = quantile(gaps, 0.75);
}

double ViewRing::angle_deg(Index place) const {
  return angles_deg_[wrap(place)] + round_deg * static_cast<double>(divide_down(place, size()));
}

bool ViewRing::is_unbroken(Index from, Index to) const {
  for (Index place = from; place < to; ++place) {
    if (angle_deg(place + 1) - angle_deg(place) > 1.6 * step_deg_) {
      return false;
    }
  }
  return true;
}

Index ViewRing::place_before(double angle) const {
  return std::ranges::upper_bound(angles_deg_, angle) - angles_deg_.begin() - 1;
}

std::vector<Index> ViewRing::joins(Index scan_views, Index heads) const {
  const Index views_a_head = divide_up(scan_views, std::max<Index>(heads, 2));
  std::vector<Index> places;
  for (Index place = 0; place < size(); ++place) {
    if (is_unbroken(place, place + 1) &&
        (std::abs(view(place + 1) - view(place)) > 1 || view(place) / views_a_head != view(place + 1) / views_a_head)) {
      places.push_back(place);
    }
  }
  return places;
}

}  // namespace osem
