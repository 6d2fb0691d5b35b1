#include "data/resample.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/geometry.hpp"
#include "tests/support/catch.hpp"

namespace osem {
namespace {

Placement axial(const Point& origin_mm, double step_mm) {
  return {origin_mm, {{{step_mm, 0, 0}, {0, step_mm, 0}, {0, 0, step_mm}}}, true};
}

/// The function of patient coordinates, at the centre of each voxel.
template <class Function>
Image sampled(const ImageShape& shape, const Placement& placement, Function function) {
  Image image(shape, 0.0F);
  for (Index voxel = 0; voxel < shape.size(); ++voxel) {
    const std::array<Index, 3> indices{voxel % shape.nx, voxel / shape.nx % shape.ny, voxel / shape.nx / shape.ny};
    Point point = placement.origin_mm;
    for (int axis = 0; axis < 3; ++axis) {
      for (int part = 0; part < 3; ++part) {
        point[part] += static_cast<double>(indices[axis]) * placement.steps_mm[axis][part];
      }
    }
    image.values()[voxel] = static_cast<float>(function(point));
  }
  return image;
}

double ramp(const Point& point) { return 500 + point[0] + 2 * point[1] - 3 * point[2]; }

double sum(const Image& image) { return std::accumulate(image.values().begin(), image.values().end(), 0.0); }

TEST_CASE("resampling onto the same grid changes nothing, though headers round positions") {
  const ImageShape shape{3, 4, 5};
  const Image source = sampled(shape, axial({1, 2, 3}, 4.42), ramp);
  const Resampled result = resample(source, axial({1, 2, 3}, 4.42), shape, axial({1.00002, 2, 2.99997}, 4.42F));
  CHECK(std::ranges::equal(result.image.values(), source.values()));
  CHECK(sum(result.coverage) == 60);
}

TEST_CASE("resampling follows patient coordinates, whatever the source's voxel size, axis order, sign and tilt") {
  const double c = std::cos(radians(20));
  const double s = std::sin(radians(20));
  const Placement from =
      GENERATE_COPY(axial({-20, -21, -19}, 1), axial({-100, -90, -80}, 7),
                    Placement{{20, -20, 20}, {{{0, 0, -1}, {-2, 0, 0}, {0, 4, 0}}}, true},
                    Placement{{-20, -20, -12}, {{{1, 0, 0}, {0, c, -s}, {0, 0, 1}}}, true},
                    Placement{{-24, -52, -20}, {{{2 * c, 2 * s, 0}, {-2 * s, 2 * c, 0}, {0, 0, 2}}}});
  const Placement to{{-5, -7, 3}, {{{4, 0, 0}, {0, 4, 0}, {0, 0, -4}}}, true};
  const ImageShape shape{2, 3, 4};
  const Resampled result = resample(sampled({40, 42, 44}, from, ramp), from, shape, to);
  const Image expected = sampled(shape, to, ramp);
  for (Index voxel = 0; voxel < shape.size(); ++voxel) {
    CHECK(result.image.values()[voxel] == Approx(expected.values()[voxel]).margin(0.1));
    CHECK(result.coverage.values()[voxel] == 1);
  }
}

TEST_CASE("a thin plate in a finer source is averaged, not missed") {
  const double tilt = GENERATE(0.0, 0.1);
  const Placement from{{-12, -12, -12}, {{{0.5, 0, 0}, {0, 0.5, tilt}, {0, 0, 0.5}}}, true};
  const Image plate = sampled({48, 48, 48}, from, [](const Point& point) { return point[0] == 1.5 ? 8 : 0; });
  const Image result = resample(plate, from, {1, 1, 3}, axial({-4, 0, 0}, 4)).image;
  CHECK(sum(result) == Approx(1).epsilon(0.01));
  CHECK(result.at(0, 0, 1) > 0.7);
}

TEST_CASE("a sharp edge, shifted by 1.5 voxels, stays in place and is never negative") {
  const Placement from = axial({-15.5, -15.5, -15.5}, 1);
  const Image edge = sampled({32, 32, 32}, from, [](const Point& point) { return point[0] > 0; });
  const Image result = resample(edge, from, {1, 1, 4}, axial({-4.5, 0, 0}, 4)).image;
  CHECK(result.at(0, 0, 0) == 0);
  CHECK(result.at(0, 0, 1) == Approx(1.5 / 4));
  CHECK(result.at(0, 0, 2) == Approx(1));
  CHECK(result.at(0, 0, 3) == Approx(1));
}

TEST_CASE("coverage is the share of a voxel inside the source, and the outside counts as 0") {
  const Resampled result = resample(Image({8, 8, 5}, 2.0F), axial({0.5, 0.5, 0.5}, 1), {1, 1, 3}, axial({2, 4, 4}, 4));
  CHECK(std::ranges::equal(result.coverage.values(), std::array{1.0F, 0.25F, 0.0F}));
  CHECK(std::ranges::equal(result.image.values(), std::array{2.0F, 0.5F, 0.0F}));
}

TEST_CASE("a placement with no thickness is refused") {
  Placement flat = axial({}, 1);
  flat.steps_mm[2] = {1, 0, 0};
  CHECK_THROWS_WITH(resample(Image({2, 2, 2}, 1.0F), flat, {2, 2, 2}, axial({}, 1)), ContainsSubstring("3D grid"));
}

}  // namespace
}  // namespace osem
