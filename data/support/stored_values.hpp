// Shapes and numbers as files store them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/support/buffer.hpp"
#include "data/support/index.hpp"

namespace osem {

using Extents = std::vector<Index>;

/// Such as "[336, 168, 168]".
std::string extents_text(const Extents& extents);

/// Throws InputError, naming the element, if a value is not a whole number that 32 bits can hold.
Buffer<std::int32_t> to_indices(const std::string& array, std::span<const double> values, const Extents& shape);

/// The slices that were asked for, or all of them. Throws InputError if they are not all there.
Range select_slices(const std::optional<Range>& slices, Index stored_slices);

/// [a, b, row] as [b, a, row]. It turns sinograms into projections, and back.
Buffer<float> swap_outer_axes(std::span<const float> values, Index a, Index b);

/// Puts the last of `size` equal parts first.
void reverse_outer_axis(std::span<float> values, Index size);

/// Ends an error about a shape that would be right if it were read backwards.
inline constexpr const char* reversed_axes_remedy =
    "; the axes seem reversed, as MATLAB and Fortran save them, so transpose each array (permute) before saving";

}  // namespace osem
