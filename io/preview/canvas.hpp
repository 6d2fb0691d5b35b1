// Pixels to draw on, and their encoding as a PNG.
#pragma once

#include <array>
#include <vector>

#include "data/support/index.hpp"

namespace osem::preview {

/// Red, green and blue.
using Colour = std::array<unsigned char, 3>;

/// In pixels, from the top left corner.
struct Rectangle {
  Index left = 0;
  Index top = 0;
  Index width = 0;
  Index height = 0;
};

class Canvas {
 public:
  Canvas(Index width, Index height, Colour colour) : width_(width), height_(height), pixels_(width * height, colour) {}

  /// Whatever falls outside the canvas is left out.
  void fill(const Rectangle& area, Colour colour);

  [[nodiscard]] std::vector<unsigned char> png() const;

 private:
  Index width_;
  Index height_;
  std::vector<Colour> pixels_;
};

}  // namespace osem::preview
