#include "data/physics/phantom.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/geometry.hpp"
#include "data/support/parallel.hpp"

namespace osem {
namespace {

/// Each coordinate runs from -1 to 1 across the image: x to the patient's left, y to the back, z to the feet.
struct BodyPoint {
  double x = 0;
  double y = 0;
  double z = 0;
};

struct Ellipsoid {
  BodyPoint centre;
  BodyPoint radii;
  double turn_deg = 0;  ///< Of its first axis, from x towards y.
  double activity = 0;
};

/// Later parts are painted over earlier ones.
constexpr std::array<Ellipsoid, 13> anatomy{{
    {{0.00, 0.00, 0.10}, {0.88, 0.62, 3.00}, 0, 1.0},      // trunk
    {{-0.43, 0.02, -0.35}, {0.29, 0.42, 0.60}, 8, 0.3},    // right lung
    {{0.47, 0.10, -0.32}, {0.25, 0.35, 0.62}, -8, 0.3},    // left lung
    {{-0.33, -0.02, 0.46}, {0.43, 0.37, 0.28}, -25, 4.0},  // liver
    {{0.55, 0.18, 0.46}, {0.13, 0.22, 0.16}, 25, 3.0},     // spleen
    {{-0.29, 0.34, 0.80}, {0.11, 0.13, 0.17}, 20, 5.0},    // right kidney
    {{0.30, 0.33, 0.73}, {0.11, 0.13, 0.17}, -20, 5.0},    // left kidney
    {{0.00, 0.42, 0.00}, {0.09, 0.09, 4.00}, 0, 2.0},      // spine
    {{0.19, -0.17, 0.00}, {0.31, 0.23, 0.23}, -45, 8.0},   // left ventricle's wall
    {{0.16, -0.14, 0.00}, {0.25, 0.14, 0.14}, -45, 1.0},   // its cavity
    {{-0.01, 0.03, 0.00}, {0.09, 0.16, 0.16}, -45, 1.0},   // its open base
    {{-0.50, -0.14, -0.03}, {0.07, 0.07, 0.07}, 0, 7.0},   // hot lesion in the right lung
    {{-0.38, -0.14, 0.46}, {0.11, 0.11, 0.11}, 0, 0.5},    // cold lesion in the liver
}};

/// Blends the part into one slice. Its edge fades over one voxel, so that coarse grids show no staircase.
void paint(const Ellipsoid& part, Image& image, Index slice) {
  const ImageShape& shape = image.shape();
  const auto coordinate = [](Index voxel, Index count) {
    return static_cast<double>(2 * voxel + 1 - count) / static_cast<double>(count);
  };
  const double z = (coordinate(slice, shape.slices) - part.centre.z) / part.radii.z;
  const double edge = 2 / static_cast<double>(std::max(shape.nx, shape.ny)) / std::min(part.radii.x, part.radii.y);
  const double sine = std::sin(radians(part.turn_deg));
  const double cosine = std::cos(radians(part.turn_deg));
  if (std::abs(z) > 1 + edge / 2) {
    return;
  }
  for (Index iy = 0; iy < shape.ny; ++iy) {
    const double y = coordinate(iy, shape.ny) - part.centre.y;
    for (Index ix = 0; ix < shape.nx; ++ix) {
      const double x = coordinate(ix, shape.nx) - part.centre.x;
      const double along = (x * cosine + y * sine) / part.radii.x;
      const double across = (y * cosine - x * sine) / part.radii.y;
      const double cover = std::clamp(0.5 + (1 - std::sqrt(along * along + across * across + z * z)) / edge, 0.0, 1.0);
      float& value = image.at(slice, iy, ix);
      value += static_cast<float>(cover * (part.activity - value));
    }
  }
}

}  // namespace

Image make_phantom(const ImageShape& shape) {
  Image image(shape, 0.0F);
  parallel_for(shape.slices, [&](Index slice) {
    for (const Ellipsoid& part : anatomy) {
      paint(part, image, slice);
    }
  });
  return image;
}

}  // namespace osem
