#include "data/physics/decay.hpp"

#include <cmath>
#include <numbers>

#include "data/support/error.hpp"

namespace osem {

double decay_factor(double half_life_s, double start_s, double duration_s) {
  constexpr double most_half_lives = 40;
  if (!(half_life_s > 0 && duration_s >= 0 && std::isfinite(duration_s))) {
    throw InputError("the half-life is ", half_life_s, " s and the duration ", duration_s,
                     " s: both must be positive times");
  }
  if (!(std::abs(start_s) <= most_half_lives * half_life_s)) {
    throw InputError("the scan is ", std::abs(start_s) / half_life_s,
                     " half-lives from the time to correct to: check the date and the nuclide");
  }
  const double during = std::numbers::ln2 * duration_s / half_life_s;
  return std::exp2(-start_s / half_life_s) * (during > 0 ? -std::expm1(-during) / during : 1);
}

}  // namespace osem
