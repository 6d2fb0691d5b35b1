#include "data/physics/noise.hpp"

#include <cmath>

#include "data/support/counter_draws.hpp"
#include "data/support/validity.hpp"

namespace osem {

void add_poisson_noise(std::span<float> expected, std::uint64_t seed) {
  if (const auto bad = find_bad<float>(expected, [](float mean) { return !std::isfinite(mean); })) {
    throw InputError("cannot draw counts for bin ", *bad, ", whose mean is ", expected[*bad], ": it must be finite");
  }
  // The bootstrap numbers its replicates from 0, so it does not draw a simulated scan's own noise again.
  const DrawKey key{.seed = seed, .replicate = UINT32_MAX};
  for (Index bin = 0; bin < std::ssize(expected); ++bin) {
    expected[bin] = draw_poisson(expected[bin], key, bin);
  }
}

}  // namespace osem
