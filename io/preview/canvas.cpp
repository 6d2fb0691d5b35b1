#include "io/preview/canvas.hpp"

#include <png.h>

#include <algorithm>

#include "data/support/error.hpp"

namespace osem::preview {

void Canvas::fill(const Rectangle& area, Colour colour) {
  for (Index y = std::max<Index>(area.top, 0); y < std::min(area.top + area.height, height_); ++y) {
    for (Index x = std::max<Index>(area.left, 0); x < std::min(area.left + area.width, width_); ++x) {
      pixels_[y * width_ + x] = colour;
    }
  }
}

std::vector<unsigned char> Canvas::png() const {
  static_assert(sizeof(Colour) == 3, "libpng reads the pixels as packed bytes");
  png_image header{};
  header.version = PNG_IMAGE_VERSION;
  header.width = static_cast<png_uint_32>(width_);
  header.height = static_cast<png_uint_32>(height_);
  header.format = PNG_FORMAT_RGB;
  header.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
  std::vector<unsigned char> bytes(size);
  if (png_image_write_to_memory(&header, bytes.data(), &size, 0, pixels_.data(), 0, nullptr) == 0) {
    throw std::runtime_error(text("cannot encode the preview: ", header.message));
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace osem::preview
