#include "recon/results/filter.hpp"

#include <algorithm>
#include <array>

#include "data/support/error.hpp"
#include "data/support/parallel.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/problems.hpp"

namespace osem {
namespace {

Image filtered(Image image, double fwhm_mm, double voxel_size_mm = 2, double slice_size_mm = 3) {
  GaussianFilter(fwhm_mm, image.shape(), voxel_size_mm, slice_size_mm)
      .apply(image, std::array{Range{0, image.shape().slices}});
  return image;
}

Image noise(const ImageShape& shape) { return {shape, testing::random_values(shape.size(), 7)}; }

TEST_CASE("filter: a point falls to half at half the FWHM along each axis") {
  Image point({21, 29, 31}, 0.0F);
  point.at(10, 14, 15) = 1;
  const Image image = filtered(point, 12);
  const float half = image.at(10, 14, 15) / 2;
  for (const Index side : {-1, 1}) {
    CHECK(image.at(10 + 2 * side, 14, 15) == Approx(half));
    CHECK(image.at(10, 14 + 3 * side, 15) == Approx(half));
    CHECK(image.at(10, 14, 15 + 3 * side) == Approx(half));
  }
  CHECK(image.at(12, 17, 18) == Approx(half / 4));
}

TEST_CASE("filter: totals and uniform images are kept, whatever the width and the shape") {
  const ImageShape shape =
      GENERATE(ImageShape{7, 9, 12}, ImageShape{1, 8, 5}, ImageShape{2, 1, 3}, ImageShape{5, 4, 1});
  const double fwhm_mm = GENERATE(1e-300, 1.0, 7.0, 30.0, 1e300);
  CHECK(testing::sum(filtered(noise(shape), fwhm_mm).values()) ==
        Approx(testing::sum(noise(shape).values())).epsilon(1e-6));
  CHECK(testing::same_bits(filtered(Image(shape, 3.5F), fwhm_mm).values(), Image(shape, 3.5F).values()));
}

TEST_CASE("filter: an edge acts as a mirror, even for a kernel longer than the line") {
  const Image line = noise({1, 1, 4});
  Image copies({1, 1, 68}, 0.0F);
  for (Index x = 0; x < 68; ++x) {
    copies.at(0, 0, x) = line.at(0, 0, x / 4 % 2 == 0 ? x % 4 : 3 - x % 4);
  }
  for (Index x = 0; x < 4; ++x) {
    CHECK(filtered(line, 11).at(0, 0, x) == Approx(filtered(copies, 11).at(0, 0, 32 + x)));
  }
}

TEST_CASE("filter: slices outside the runs are neither read nor written") {
  Image image({10, 4, 4}, 0.0F);
  std::ranges::fill(image.values({1, 4}), 2.0F);
  std::ranges::fill(image.values({6, 10}), 5.0F);
  image.at(5, 1, 1) = 1000;
  const Image before = image;
  GaussianFilter(10, image.shape(), 2, 2).apply(image, std::array{Range{1, 4}, Range{6, 10}});
  CHECK(testing::same_bits(image.values(), before.values()));
}

TEST_CASE("filter: the thread count changes no bit, and a width of 0 changes nothing") {
  const auto with_threads = [](int threads) {
    const ThreadLimit limit(threads);
    return filtered(noise({11, 13, 17}), 9);
  };
  CHECK(testing::same_bits(with_threads(1).values(), with_threads(3).values()));
  CHECK(testing::same_bits(filtered(noise({3, 4, 5}), 0).values(), noise({3, 4, 5}).values()));
}

TEST_CASE("filter: a missing size or a negative width is refused") {
  CHECK_THROWS_WITH(GaussianFilter(5, {2, 4, 4}, {}, 2), ContainsSubstring("{voxel_size}"));
  CHECK_THROWS_WITH(GaussianFilter(5, {2, 4, 4}, 2, {}), ContainsSubstring("{slice_size}"));
  CHECK_NOTHROW(GaussianFilter(5, {1, 4, 4}, 2, {}));
  CHECK_THROWS_AS(GaussianFilter(-1, {2, 4, 4}, 2, 2), InputError);
}

}  // namespace
}  // namespace osem
