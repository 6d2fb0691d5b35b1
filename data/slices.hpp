// Taking some slices of an image.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "data/image.hpp"

namespace osem {

inline Image copy_slices(const Image& image, Range slices) {
  const std::span<const float> values = image.values(slices);
  return {{slices.size(), image.shape().ny, image.shape().nx}, Buffer<float>(values.begin(), values.end())};
}

/// The part of a range that is within the bounds. It may be empty.
constexpr Range clipped(Range range, Range bounds) {
  const Index begin = std::clamp(range.begin, bounds.begin, bounds.end);
  return {begin, std::clamp(range.end, begin, bounds.end)};
}

constexpr Range spanning(Range one, Range other) {
  return {std::min(one.begin, other.begin), std::max(one.end, other.end)};
}

/// A part of a range, counted from the start of the whole.
constexpr Range within(Range part, Range whole) { return {part.begin - whole.begin, part.end - whole.begin}; }

constexpr bool contains(Range range, Index index) { return index >= range.begin && index < range.end; }

/// What there is of each run within the bounds, counted from their start.
inline std::vector<Range> runs_within(std::span<const Range> runs, Range bounds) {
  std::vector<Range> inside;
  for (const Range run : runs) {
    if (const Range part = clipped(run, bounds); part.size() > 0) {
      inside.push_back(within(part, bounds));
    }
  }
  return inside;
}

/// Slices that have been solved, with one line that their solver needs again.
struct StoredPiece {
  Range slices;
  std::string note;
};

/// Each of `size`, but for the last.
inline std::vector<Range> parts_of(Range all, Index size) {
  std::vector<Range> parts;
  for (Index begin = all.begin; begin < all.end; begin += size) {
    parts.push_back({begin, std::min(begin + size, all.end)});
  }
  return parts;
}

}  // namespace osem
