#include "data/physics/measured_spread.hpp"

#include <cmath>

namespace osem {
namespace {

/// What a Gaussian holds below -1 and -3 sigma. Profiles are cut where it is, which also drops stray far counts.
constexpr double one_sigma_tail = 0.15866;
constexpr double cut_tail = 0.00135;

/// Nearer than the first profile, the response shrinks to no less than this much of it.
constexpr double least_stretch = 0.25;

struct Measurement {
  double distance_mm;
  Distribution shape;

  [[nodiscard]] double sigma_mm() const {
    return (shape.quantile(1 - one_sigma_tail) - shape.quantile(one_sigma_tail)) / 2;
  }
};

std::vector<Measurement> measurements_of(const MeasuredResponse& response) {
  std::vector<Measurement> measurements;
  measurements.reserve(response.profiles.size());
  for (const Profile& profile : response.profiles) {
    measurements.push_back({profile.distance_mm, Distribution(profile).trimmed(cut_tail)});
  }
  return measurements;
}

Distribution shape_at(const std::vector<Measurement>& measurements, double depth_mm) {
  const Measurement& first = measurements.front();
  const Measurement& last = measurements.back();
  if (measurements.size() == 1) {
    return first.shape;
  }
  if (depth_mm <= first.distance_mm || depth_mm >= last.distance_mm) {
    const double slope = std::max(0.0, (last.sigma_mm() - first.sigma_mm()) / (last.distance_mm - first.distance_mm));
    const Measurement& nearest = depth_mm <= first.distance_mm ? first : last;
    return nearest.shape.stretched(
        std::max(least_stretch, 1 + slope * (depth_mm - nearest.distance_mm) / nearest.sigma_mm()));
  }
  const auto after = std::ranges::lower_bound(measurements, depth_mm, {}, &Measurement::distance_mm);
  const Measurement& before = *std::prev(after);
  return before.shape.moved_towards(after->shape,
                                    (depth_mm - before.distance_mm) / (after->distance_mm - before.distance_mm));
}

/// The levels of a Gaussian that starts as wide as the response, and widens as fast as either of its flanks ever moves.
DepthLevels levels_for(const std::vector<Measurement>& measurements, double bin_size_mm, double nearest_mm,
                       double farthest_mm) {
  double slope = 0;
  for (std::size_t index = 1; index < measurements.size(); ++index) {
    const Measurement& before = measurements[index - 1];
    const Measurement& after = measurements[index];
    for (const double share : {one_sigma_tail, 1 - one_sigma_tail}) {
      const double move_mm = std::abs(after.shape.quantile(share) - before.shape.quantile(share));
      slope = std::max(slope, move_mm / (after.distance_mm - before.distance_mm));
    }
  }
  const Measurement nearest{nearest_mm, shape_at(measurements, nearest_mm)};
  return {nearest.sigma_mm() / bin_size_mm, std::min(slope, 1.0) / bin_size_mm, nearest_mm, farthest_mm};
}

}  // namespace

MeasuredSpread::MeasuredSpread(const MeasuredResponse& response, double bin_size_mm, double nearest_mm,
                               double farthest_mm)
    : DepthLevels(levels_for(measurements_of(response), bin_size_mm, nearest_mm, farthest_mm)),
      bin_size_mm_(bin_size_mm) {
  const std::vector<Measurement> measurements = measurements_of(response);
  for (int level = 0; level < levels(); ++level) {
    shapes_.push_back(shape_at(measurements, depth_mm(level)));
  }
}

double MeasuredSpread::half_width(int level) const {
  return std::max(-shapes_[level].quantile(0), shapes_[level].quantile(1)) / bin_size_mm_;
}

}  // namespace osem
