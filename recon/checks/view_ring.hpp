// Views in the order of their angles, in which the counts of a still patient change smoothly.
#pragma once

#include <span>
#include <vector>

#include "data/support/index.hpp"

namespace osem {

/// It starts after the widest gap. Places count along it, and go round: -1 is the last.
class ViewRing {
 public:
  /// `angles_deg` has one for each view of the scan, and `views` are those to take.
  ViewRing(std::span<const double> angles_deg, std::span<const Index> views);

  [[nodiscard]] Index size() const { return std::ssize(views_); }
  [[nodiscard]] Index wrap(Index place) const { return place - divide_down(place, size()) * size(); }
  [[nodiscard]] Index view(Index place) const { return views_[wrap(place)]; }
  /// From the first view's. It rises with the place, by 360 for each round.
  [[nodiscard]] double angle_deg(Index place) const;
  /// The usual angle between neighbours.
  [[nodiscard]] double step_deg() const { return step_deg_; }
  /// Whether there is no gap from one place to a later one.
  [[nodiscard]] bool is_unbroken(Index from, Index to) const;
  /// The last place whose angle is at most this, which is not negative.
  [[nodiscard]] Index place_before(double angle) const;
  /// The places after which another head takes over, or the scan's end meets its start. A file that names one head may
  /// hold two.
  [[nodiscard]] std::vector<Index> joins(Index scan_views, Index heads) const;

 private:
  std::vector<Index> views_;
  std::vector<double> angles_deg_;
  double step_deg_ = 0;
};

}  // namespace osem
