// A stack of image slices.
#pragma once

#include <span>

#include "data/support/buffer.hpp"
#include "data/support/index.hpp"

namespace osem {

struct ImageShape {
  Index slices = 0;
  Index ny = 0;
  Index nx = 0;

  [[nodiscard]] Index size() const { return slices * ny * nx; }
  bool operator==(const ImageShape&) const = default;
};

/// Throws InputError if a size is below 1 or past its limit. Readers call it before they allocate.
void check_shape(const ImageShape& shape);

/// Values as [slices, ny, nx] in C order. x runs to the patient's left, y to the back.
class Image {
 public:
  Image(const ImageShape& shape, float value);
  Image(const ImageShape& shape, Buffer<float> values);

  [[nodiscard]] const ImageShape& shape() const { return shape_; }
  [[nodiscard]] std::span<const float> values() const { return values_; }
  [[nodiscard]] std::span<float> values() { return values_; }
  [[nodiscard]] std::span<const float> values(Range slices) const {
    return values().subspan(offset(slices.begin), offset(slices.size()));
  }
  [[nodiscard]] std::span<float> values(Range slices) {
    return values().subspan(offset(slices.begin), offset(slices.size()));
  }

  [[nodiscard]] float at(Index z, Index y, Index x) const { return values_[offset(z) + y * shape_.nx + x]; }
  [[nodiscard]] float& at(Index z, Index y, Index x) { return values_[offset(z) + y * shape_.nx + x]; }

 private:
  [[nodiscard]] Index offset(Index slice) const { return slice * shape_.ny * shape_.nx; }

  ImageShape shape_;
  Buffer<float> values_;
};

/// Throws InputError, naming the voxel, if a value is NaN or infinite.
void check_finite(const Image& image);

}  // namespace osem
