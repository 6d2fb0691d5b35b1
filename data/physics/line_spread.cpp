#include "data/physics/line_spread.hpp"

#include <cmath>
#include <numbers>

namespace osem {
namespace {

constexpr double cut_sigmas = 3;

/// A bin blurs by itself, so a sigma far below a bin needs no fine steps. Widths are sigma plus this.
constexpr double least_width = 0.1;

}  // namespace

DepthLevels::DepthLevels(double first_sigma, double sigma_per_mm, double nearest_mm, double farthest_mm)
    : nearest_mm_(nearest_mm),
      widening_per_mm_(sigma_per_mm / (first_sigma + least_width)),
      levels_(nearest_level(farthest_mm) + 1) {}

double DepthLevels::depth_mm(int level) const {
  return level == 0 ? nearest_mm_ : nearest_mm_ + (widening(level) - 1) / widening_per_mm_;
}

GaussianSpread::GaussianSpread(const GaussianResponse& response, double bin_size_mm, double nearest_mm,
                               double farthest_mm)
    : DepthLevels((response.sigma0_mm + response.slope * nearest_mm) / bin_size_mm, response.slope / bin_size_mm,
                  nearest_mm, farthest_mm) {
  for (int level = 0; level < levels(); ++level) {
    sigma_.push_back((response.sigma0_mm + response.slope * depth_mm(level)) / bin_size_mm);
  }
}

// The levels are spaced for the slope that the FWHM tends to far away, which is its steepest.
GaussianSpread::GaussianSpread(const CollimatorResponse& response, double bin_size_mm, double nearest_mm,
                               double farthest_mm)
    : DepthLevels(response.fwhm_mm(nearest_mm) / fwhm_per_sigma / bin_size_mm,
                  response.hole_diameter_mm / response.effective_length_mm / fwhm_per_sigma / bin_size_mm, nearest_mm,
                  farthest_mm) {
  for (int level = 0; level < levels(); ++level) {
    sigma_.push_back(response.fwhm_mm(depth_mm(level)) / fwhm_per_sigma / bin_size_mm);
  }
}

double GaussianSpread::half_width(int level) const { return cut_sigmas * sigma_[level]; }

double GaussianSpread::share_below(int level, double offset) const {
  if (offset == 0) {
    return 0.5;
  }
  if (std::abs(offset) >= half_width(level)) {
    return offset < 0 ? 0 : 1;
  }
  using std::numbers::sqrt2;
  return (1 + std::erf(offset / sigma_[level] / sqrt2) / std::erf(cut_sigmas / sqrt2)) / 2;
}

FootprintSpread::FootprintSpread(const std::vector<double>& angles_deg, double voxel_size_bins)
    : voxel_size_bins_(voxel_size_bins) {
  for (const double angle_deg : angles_deg) {
    view_levels_.push_back(static_cast<int>(std::lround(std::abs(std::remainder(angle_deg, 90)) * levels_per_degree)));
  }
}

double FootprintSpread::half_width(int level) const {
  const double angle = radians(static_cast<double>(level) / levels_per_degree);
  return voxel_size_bins_ * (std::cos(angle) + std::sin(angle)) / 2;
}

double FootprintSpread::share_below(int level, double offset) const {
  // The shadow is a wide box convolved with a narrow one: it ramps over the narrow width, and is flat between.
  const double angle = radians(static_cast<double>(level) / levels_per_degree);
  const double wide = voxel_size_bins_ * std::cos(angle);
  const double narrow = voxel_size_bins_ * std::sin(angle);
  const double inside = std::max(0.0, (wide + narrow) / 2 - std::abs(offset));
  const double tail = (inside < narrow ? inside * inside / (2 * narrow) : inside - narrow / 2) / wide;
  return offset < 0 ? tail : 1 - tail;
}

}  // namespace osem
