// Taking some slices of an image.
#pragma once

#include <algorithm>

#include "data/image.hpp"

namespace osem {

/// Where the range reaches past the image, its nearest slice is repeated.
inline Image copy_slices(const Image& image, Range slices) {
  const ImageShape shape{slices.size(), image.shape().ny, image.shape().nx};
  Image copy(shape, Buffer<float>(shape.size()));
  for (Index slice = 0; slice < shape.slices; ++slice) {
    const Index source = std::clamp<Index>(slices.begin + slice, 0, image.shape().slices - 1);
    std::ranges::copy(image.values({source, source + 1}), copy.values({slice, slice + 1}).begin());
  }
  return copy;
}

/// The part of a range that is within the bounds. It may be empty.
constexpr Range clipped(Range range, Range bounds) {
  const Index begin = std::clamp(range.begin, bounds.begin, bounds.end);
  return {begin, std::clamp(range.end, begin, bounds.end)};
}

}  // namespace osem
