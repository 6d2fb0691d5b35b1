// Counting noise for simulated scans.
#pragma once

#include <cstdint>
#include <span>

namespace osem {

/// Replaces each mean by a Poisson draw. The seed and its place decide each draw.
/// A negative mean gives 0; a NaN or infinite one throws InputError.
void add_poisson_noise(std::span<float> expected, std::uint64_t seed);

}  // namespace osem
