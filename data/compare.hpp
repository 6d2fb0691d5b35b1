// The measure of accuracy that every back end is held to.
#pragma once

#include <span>

#include "data/support/index.hpp"

namespace osem {

/// What a fast back end may differ by from the reference.
inline constexpr double accuracy_tolerance = 1e-4;

/// The largest relative L2 distance of one slice of `got` from the same slice of `want`. A slice's norm counts as at
/// least 1e-6 of the largest slice's; if `want` is all 0 the distance is absolute. Infinite if a value is not finite.
double worst_slice_error(std::span<const float> got, std::span<const float> want, Index slices);

}  // namespace osem
