// The type of every size and offset, and the arithmetic that goes with it.
#pragma once

#include <cstdint>

namespace osem {

using Index = std::int64_t;

/// The half-open range [begin, end).
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] constexpr Index size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

/// For a value of 0 or more.
constexpr Index divide_up(Index value, Index step) { return (value + step - 1) / step; }

constexpr Index round_up(Index value, Index step) { return divide_up(value, step) * step; }

/// Rounds towards minus infinity, where `/` rounds towards 0.
constexpr Index divide_down(Index value, Index step) { return (value < 0 ? value - step + 1 : value) / step; }

}  // namespace osem
