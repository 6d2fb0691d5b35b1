#include "io/report/shrink.hpp"

#include <algorithm>

#include "data/support/parallel.hpp"

namespace osem::report {
namespace {

/// Each voxel of the result is value_of(its block's z, y and x).
template <class Value>
Image from_blocks(const ImageShape& shape, const Steps& steps, Value value_of) {
  const auto block = [](Index index, Index step, Index size) {
    return Range{index * step, std::min(size, (index + 1) * step)};
  };
  Image result(steps.of(shape), 0.0F);
  parallel_for(result.shape().slices, [&](Index z) {
    for (Index y = 0; y < result.shape().ny; ++y) {
      for (Index x = 0; x < result.shape().nx; ++x) {
        result.at(z, y, x) = value_of(block(z, steps.slices, shape.slices), block(y, steps.in_slice, shape.ny),
                                      block(x, steps.in_slice, shape.nx));
      }
    }
  });
  return result;
}

}  // namespace

Steps steps_to_fit(const ImageShape& shape, Index room, Steps steps) {
  for (ImageShape left = steps.of(shape); left.size() > std::max<Index>(1, room); left = steps.of(shape)) {
    ++(left.slices >= std::max(left.ny, left.nx) ? steps.slices : steps.in_slice);
  }
  return steps;
}

Image block_means(const Image& image, const Steps& steps) {
  if (steps.of(image.shape()) == image.shape()) {
    return image;
  }
  return from_blocks(image.shape(), steps, [&](Range slices, Range rows, Range columns) {
    double sum = 0;
    for (Index z = slices.begin; z < slices.end; ++z) {
      for (Index y = rows.begin; y < rows.end; ++y) {
        for (Index x = columns.begin; x < columns.end; ++x) {
          sum += image.at(z, y, x);
        }
      }
    }
    return static_cast<float>(sum / static_cast<double>(slices.size() * rows.size() * columns.size()));
  });
}

Image block_middles(const Image& image, const Steps& steps) {
  const auto middle = [](Range range) { return range.begin + range.size() / 2; };
  return from_blocks(image.shape(), steps, [&](Range slices, Range rows, Range columns) {
    return image.at(middle(slices), middle(rows), middle(columns));
  });
}

}  // namespace osem::report
