#include "data/support/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace osem {

double quantile(std::vector<double> values, double share) {
  if (values.empty()) {
    return 0;
  }
  const auto chosen = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, chosen);
  return *chosen;
}

double robust_spread(std::vector<double> values) {
  constexpr double median_of_normal = 0.6745;
  std::ranges::transform(values, values.begin(), [](double value) { return std::abs(value); });
  return quantile(std::move(values), 0.5) / median_of_normal;
}

double rounded(double value, int decimals) {
  const double scale = std::pow(10.0, decimals);
  return std::round(value * scale) / scale + 0.0;  // The sum turns -0 into 0.
}

}  // namespace osem
