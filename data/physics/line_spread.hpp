// How a voxel's counts spread along the detector. Lengths along the detector are in bins.
//
// Each model sorts (view, depth) into a few levels, and all the voxels of a level share one shape. It gives
// the shape's `half_width`, past which it is 0, and `share_below`, its integral up to an offset from its centre.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "data/physics/response.hpp"

namespace osem {

/// Levels that are depths, spaced so that a response is 1 to 2 % wider at each than at the one before.
class DepthLevels {
 public:
  /// Depths run from `nearest_mm`, where the response has `first_sigma`, to `farthest_mm`.
  DepthLevels(double first_sigma, double sigma_per_mm, double nearest_mm, double farthest_mm);

  [[nodiscard]] int levels() const { return levels_; }
  [[nodiscard]] int level(Index /*view*/, double depth_mm) const {
    return std::min(levels_ - 1, nearest_level(depth_mm));
  }
  [[nodiscard]] double depth_mm(int level) const;

 private:
  // A float's bits, read as an integer, are close to its logarithm, and cost nothing to find for every voxel.
  static constexpr auto bits_of_one = std::bit_cast<std::int32_t>(1.0F);
  static constexpr std::int32_t bits_per_level = (std::bit_cast<std::int32_t>(2.0F) - bits_of_one) / 50;

  /// How many times wider this level is than level 0.
  static double widening(int level) { return std::bit_cast<float>(bits_of_one + level * bits_per_level); }
  [[nodiscard]] int nearest_level(double depth_mm) const {
    const auto times_wider = static_cast<float>(1 + std::max(0.0, depth_mm - nearest_mm_) * widening_per_mm_);
    return (std::bit_cast<std::int32_t>(times_wider) - bits_of_one + bits_per_level / 2) / bits_per_level;
  }

  double nearest_mm_;
  double widening_per_mm_;
  int levels_;
};

/// A Gaussian cut at 3 sigma.
class GaussianSpread : public DepthLevels {
 public:
  GaussianSpread(const GaussianResponse& response, double bin_size_mm, double nearest_mm, double farthest_mm);
  GaussianSpread(const CollimatorResponse& response, double bin_size_mm, double nearest_mm, double farthest_mm);

  [[nodiscard]] double half_width(int level) const;
  [[nodiscard]] double share_below(int level, double offset) const;

 private:
  std::vector<double> sigma_;
};

/// The shadow of a square voxel: a box at 0 degrees, a triangle at 45 and a trapezium between.
/// Levels are the angle to the nearest side of the grid, in steps of half a degree.
class FootprintSpread {
 public:
  FootprintSpread(const std::vector<double>& angles_deg, double voxel_size_bins);

  [[nodiscard]] static int levels() { return 45 * levels_per_degree + 1; }
  [[nodiscard]] int level(Index view, double /*depth_mm*/) const { return view_levels_[view]; }
  [[nodiscard]] double half_width(int level) const;
  [[nodiscard]] double share_below(int level, double offset) const;

 private:
  static constexpr int levels_per_degree = 2;

  double voxel_size_bins_;
  std::vector<int> view_levels_;
};

}  // namespace osem
