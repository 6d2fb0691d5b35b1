#include "io/preview/preview.hpp"

#include <png.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "data/physics/phantom.hpp"
#include "io/preview/canvas.hpp"
#include "io/preview/focus.hpp"
#include "io/preview/plane.hpp"
#include "tests/support/catch.hpp"

namespace osem::preview {
namespace {

/// A decoded preview.
struct Picture {
  Index width = 0;
  Index height = 0;
  std::vector<Colour> pixels{};
};

Picture draw(const Image& image, const PreviewOptions& options = {}) {
  const std::vector<unsigned char> bytes = preview_png(image, options);
  png_image header{};
  header.version = PNG_IMAGE_VERSION;
  REQUIRE(png_image_begin_read_from_memory(&header, bytes.data(), bytes.size()) != 0);
  header.format = PNG_FORMAT_RGB;
  Picture picture{header.width, header.height};
  picture.pixels.resize(picture.width * picture.height);
  REQUIRE(png_image_finish_read(&header, nullptr, picture.pixels.data(), 0, nullptr) != 0);
  return picture;
}

/// Where the picture shows voxels, left to right: the runs of columns that hold black or colour, not just grey.
std::vector<Rectangle> find_panels(const Picture& picture) {
  std::vector<Rectangle> panels;
  for (Index x = 0; x < picture.width; ++x) {
    std::vector<Index> rows;
    for (Index y = 0; y < picture.height; ++y) {
      const Colour colour = picture.pixels[y * picture.width + x];
      if (colour[0] < 10 || std::ranges::max(colour) - std::ranges::min(colour) > 20) {
        rows.push_back(y);
      }
    }
    if (rows.empty()) {
      continue;
    }
    if (panels.empty() || panels.back().left + panels.back().width < x) {
      panels.push_back({x, rows.front(), 0, rows.back() + 1 - rows.front()});
    }
    ++panels.back().width;
  }
  return panels;
}

TEST_CASE("a preview shows a point where it is, with x to the right and y and slices downwards") {
  Image image({10, 10, 10}, 0.0F);
  image.at(1, 3, 8) = 5;
  const Picture picture = draw(image);
  const std::vector<Rectangle> panels = find_panels(picture);
  REQUIRE(panels.size() == 5);
  const auto brightest_voxel = [&](const Rectangle& panel) {
    std::vector<int> brightness;
    for (Index cell = 0; cell < 100; ++cell) {
      const Colour colour = picture.pixels[(panel.top + (2 * (cell / 10) + 1) * panel.height / 20) * picture.width +
                                           panel.left + (2 * (cell % 10) + 1) * panel.width / 20];
      brightness.push_back(colour[0] + colour[1] + colour[2]);
    }
    const Index cell = std::max_element(brightness.begin(), brightness.end()) - brightness.begin();
    return std::vector<Index>{cell / 10, cell % 10};
  };
  CHECK(brightest_voxel(panels[0]) == std::vector<Index>{3, 8});
  CHECK(brightest_voxel(panels[1]) == std::vector<Index>{1, 8});
  CHECK(brightest_voxel(panels[2]) == std::vector<Index>{1, 3});
  CHECK(brightest_voxel(panels[3]) == std::vector<Index>{1, 8});
}

TEST_CASE("a preview's panels have the image's proportions in mm") {
  const std::vector<Rectangle> panels =
      find_panels(draw(Image({10, 8, 16}, 1.0F), {.voxel_size_mm = 4, .slice_size_mm = 7}));
  REQUIRE(panels.size() == 5);
  const auto aspect = [&](int panel) {
    return static_cast<double>(panels[panel].height) / static_cast<double>(panels[panel].width);
  };
  CHECK(aspect(0) == Approx(32.0 / 64).epsilon(0.01));
  CHECK(aspect(1) == Approx(70.0 / 64).epsilon(0.01));
  CHECK(aspect(2) == Approx(70.0 / 32).epsilon(0.01));
  CHECK(aspect(3) == aspect(1));
}

TEST_CASE("a preview fits a screen and has its colour bar, whatever the shape and values") {
  const auto [shape, value] = GENERATE(table<ImageShape, float>({{{1, 1, 1}, 1.0F},
                                                                 {{4, 8, 8}, 0.0F},
                                                                 {{2, 3, 3}, -1.0F},
                                                                 {{1000, 4, 4}, 3e38F},
                                                                 {{2, 2, 5000}, 1e-44F},
                                                                 {{2, 3, 3}, std::numeric_limits<float>::infinity()}}));
  const Picture picture = draw(Image(shape, value));
  CHECK((picture.width >= 400 && picture.width <= 1920));
  CHECK((picture.height >= 200 && picture.height <= 1080));
  CHECK(find_panels(picture).size() == (shape.slices == 1 ? 2U : 5U));
}

TEST_CASE("a preview refuses a voxel size that is not positive") {
  CHECK_THROWS_WITH(preview_png(Image({1, 1, 1}, 1.0F), {.voxel_size_mm = 0}), ContainsSubstring("0 mm"));
}

TEST_CASE("a preview looks at the heart, and hot voxels at the rim change neither that nor the scale") {
  Image image = make_phantom({32, 48, 48});
  const Focus focus = find_focus(image);
  CHECK(std::abs(focus.z - 16) <= 2);
  CHECK(std::abs(focus.y - 19) <= 3);
  CHECK(std::abs(focus.x - 29) <= 3);
  CHECK(focus.brightest == Approx(8));
  for (Index z = 0; z < 32; z += 4) {
    image.at(z, 0, 24) = 1e9F;
  }
  const Focus with_strays = find_focus(image);
  CHECK(std::vector{with_strays.z, with_strays.y, with_strays.x} == std::vector{focus.z, focus.y, focus.x});
  CHECK(with_strays.brightest == focus.brightest);
}

TEST_CASE("shrinking a plane averages its voxels and skips none") {
  Plane plane{100, 100};
  plane.at(41, 57) = 100;
  const Plane shrunk = resample(plane, 10, 10);
  CHECK(std::accumulate(shrunk.values.begin(), shrunk.values.end(), 0.0) == Approx(1));
}

}  // namespace
}  // namespace osem::preview
