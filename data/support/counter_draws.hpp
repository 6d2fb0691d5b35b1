// Poisson draws that depend only on a seed and on what is being drawn, so that any thread of any back end can make
// any of them. Host and device may round `exp` and `log` differently, which moves about one draw in 10^14.
#pragma once

#include <cmath>
#include <cstdint>

#include "data/support/host_device.hpp"
#include "data/support/index.hpp"

namespace osem {

struct PhiloxBlock {
  std::uint32_t a;
  std::uint32_t b;
  std::uint32_t c;
  std::uint32_t d;
};

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC 2011): 128 random bits for each counter and key.
OSEM_HOST_DEVICE inline PhiloxBlock philox(PhiloxBlock counter, std::uint64_t key) {
  auto low_key = static_cast<std::uint32_t>(key);
  auto high_key = static_cast<std::uint32_t>(key >> 32U);
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53U} * counter.a;
    const std::uint64_t second = std::uint64_t{0xCD9E8D57U} * counter.c;
    counter = {static_cast<std::uint32_t>(second >> 32U) ^ counter.b ^ low_key, static_cast<std::uint32_t>(second),
               static_cast<std::uint32_t>(first >> 32U) ^ counter.d ^ high_key, static_cast<std::uint32_t>(first)};
    low_key += 0x9E3779B9U;
    high_key += 0xBB67AE85U;
  }
  return counter;
}

/// Names one array of draws.
struct DrawKey {
  std::uint64_t seed = 0;
  std::uint32_t replicate = 0;
  std::uint16_t stream = 0;
  std::uint16_t window = 0;  ///< 0 for the photopeak.
};

/// An element's index takes 54 bits of the counter, which holds any scan within the limits, and its attempt the rest.
inline constexpr std::uint32_t draw_attempts = 1U << 10U;

/// Two numbers strictly between 0 and 1.
struct Uniforms {
  double first;
  double second;
};

OSEM_HOST_DEVICE inline Uniforms draw_uniforms(const DrawKey& key, Index element, std::uint32_t attempt) {
  const std::uint64_t place = static_cast<std::uint64_t>(element) * draw_attempts + attempt;
  const PhiloxBlock bits = philox({static_cast<std::uint32_t>(place), static_cast<std::uint32_t>(place >> 32U),
                                   key.replicate, std::uint32_t{key.stream} << 16U | key.window},
                                  key.seed);
  return {(static_cast<double>(std::uint64_t{bits.a} << 20U | bits.b >> 12U) + 0.5) * 0x1p-52,
          (static_cast<double>(std::uint64_t{bits.c} << 20U | bits.d >> 12U) + 0.5) * 0x1p-52};
}

/// The log of the chance of `count`. With Stirling's series, the large terms cancel before they are rounded.
OSEM_HOST_DEVICE inline double log_poisson_chance(double count, double mean) {
  if (count == 0) {
    return -mean;
  }
  constexpr double two_pi = 6.283185307179586;
  const double excess = count - mean;
  const double square = count * count;
  const double series = (1.0 / 12 - (1.0 / 360 - 1 / (1260 * square)) / square) / count;
  return excess - count * std::log1p(excess / mean) - std::log(two_pi * count) / 2 - series;
}

/// For small means: adds up the chances of 0, 1, 2... until they pass a uniform number.
OSEM_HOST_DEVICE inline double poisson_by_inversion(double mean, double uniform) {
  constexpr double negligible = 1e-20;
  double count = 0;
  double chance = std::exp(-mean);
  for (double total = chance; total < uniform && chance > negligible; total += chance) {
    count += 1;
    chance *= mean / count;
  }
  return count;
}

/// For means of 10 and more: transformed rejection with a squeeze (Hoermann, Insurance Math. Econom. 12, 1993).
OSEM_HOST_DEVICE inline double poisson_by_rejection(double mean, const DrawKey& key, Index element) {
  const double b = 0.931 + 2.53 * std::sqrt(mean);
  const double a = -0.059 + 0.02483 * b;
  const double hat_scale = 1.1239 + 1.1328 / (b - 3.4);
  const double squeeze = 0.9277 - 3.6224 / (b - 2);
  for (std::uint32_t attempt = 0; attempt < draw_attempts; ++attempt) {
    const Uniforms uniforms = draw_uniforms(key, element, attempt);
    const double centred = uniforms.first - 0.5;
    const double height = uniforms.second;
    const double edge = 0.5 - std::fabs(centred);
    const double count = std::floor((2 * a / edge + b) * centred + 0.43 + mean);
    if (edge >= 0.07 && height <= squeeze) {
      return count;
    }
    if (count >= 0 && (edge >= 0.013 || height <= edge) &&
        std::log(height * hat_scale / (a / (edge * edge) + b)) <= log_poisson_chance(count, mean)) {
      return count;
    }
  }
  return mean;  // Three attempts in four succeed, so no run gets here.
}

/// For a finite mean. One that is not above 0 gives 0.
OSEM_HOST_DEVICE inline float draw_poisson(float mean, const DrawKey& key, Index element) {
  constexpr float large_mean = 16;
  if (mean <= 0) {
    return 0;
  }
  return static_cast<float>(mean < large_mean ? poisson_by_inversion(mean, draw_uniforms(key, element, 0).first)
                                              : poisson_by_rejection(mean, key, element));
}

}  // namespace osem
