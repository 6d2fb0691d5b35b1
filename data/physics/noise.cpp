#include "data/physics/noise.hpp"

#include <cmath>
#include <random>

#include "data/support/validity.hpp"

namespace osem {

void add_poisson_noise(std::span<float> expected, std::uint64_t seed) {
  if (const auto bad = find_bad<float>(expected, [](float mean) { return !std::isfinite(mean); })) {
    throw InputError("cannot draw counts for bin ", *bad, ", whose mean is ", expected[*bad], ": it must be finite");
  }
  // Past this the noise is below float32's rounding, and a draw would soon overflow its integer.
  constexpr float noiseless_mean = 1e16F;
  std::mt19937_64 generator(seed);
  for (float& value : expected) {
    if (value <= 0) {
      value = 0;
    } else if (value < noiseless_mean) {
      value = static_cast<float>(std::poisson_distribution<std::int64_t>(value)(generator));
    }
  }
}

}  // namespace osem
