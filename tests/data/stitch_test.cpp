#include "recon/results/stitch.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "data/support/error.hpp"
#include "tests/support/camera.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/problems.hpp"

namespace osem {
namespace {

constexpr double size_mm = 4.42;

/// Twenty slices, of which the middle sixteen are active.
Bed bed_at(const std::string& name, double first_z_mm, double rise_mm = -size_mm) {
  return {.name = name,
          .shape{20, 8, 8},
          .placement = Placement{{-10, 5, first_z_mm}, {{{size_mm, 0, 0}, {0, size_mm, 0}, {0, 0, rise_mm}}}, true},
          .active{2, 18}};
}

Point centre_of(const Placement& placement, Index z, Index y, Index x) {
  const auto along = [&](std::size_t axis, Index steps) {
    return placement.origin_mm[axis] + static_cast<double>(steps) * placement.steps_mm[axis][axis];
  };
  return {along(0, x), along(1, y), along(2, z)};
}

/// Linear interpolation is exact for it.
double slope(const Point& at) { return 1000 + 3 * at[0] - 2 * at[1] + at[2]; }

/// What a bed sees of the slope, with NaN where it sees nothing.
Image image_of(const Bed& bed) {
  Image image(bed.shape, std::numeric_limits<float>::quiet_NaN());
  for (Index z = bed.active.begin; z < bed.active.end; ++z) {
    for (Index voxel = 0; voxel < 64; ++voxel) {
      const Point centre = centre_of(bed.placement.value(), z, voxel / 8, voxel % 8);
      image.at(z, voxel / 8, voxel % 8) = static_cast<float>(slope(centre) / bed.scale);
    }
  }
  return image;
}

Image stitched(const std::vector<Bed>& beds) {
  std::vector<Image> images;
  std::ranges::transform(beds, std::back_inserter(images), image_of);
  return Stitcher(beds).stitch(images);
}

TEST_CASE("stitch: beds join by patient coordinates, whatever their offset, direction, scale and order") {
  const double offset = GENERATE(8.0, 7.3, 9.5);
  const bool reversed = GENERATE(false, true);
  std::vector<Bed> beds{bed_at("a", 100), bed_at("b", 100 - offset * size_mm), bed_at("c", 100 - 18 * size_mm)};
  if (reversed) {
    beds[1] = bed_at("b", 100 - (offset + 19) * size_mm, size_mm);
  }
  beds[1].scale = 2.5;
  const Stitcher stitcher(beds);
  REQUIRE(stitcher.shape() == ImageShape{38, 8, 8});
  CHECK(stitcher.measured() == std::vector<Range>{{2, 36}});
  CHECK(stitcher.axis().first_row_mm == Point{-10 + 3.5 * size_mm, 5 + 3.5 * size_mm, 100});
  const Image image = stitched(beds);
  for (Index z = 0; z < 38; ++z) {
    const double expected = z < 2 || z >= 36 ? 0 : slope(centre_of(stitcher.placement(), z, 3, 6));
    CHECK(image.at(z, 3, 6) == Approx(expected).epsilon(1e-5));
  }
  CHECK(testing::same_bits(stitched({beds[2], beds[0], beds[1]}).values(), image.values()));
}

TEST_CASE("stitch: the result runs the way of the bed nearest the head") {
  const std::vector<Bed> beds{bed_at("low", 0), bed_at("high", -9 * size_mm, size_mm)};
  const Stitcher stitcher(beds);
  CHECK_FALSE(stitcher.axis().rows_run_to_feet);
  CHECK(stitcher.placement().origin_mm[2] == Approx(-19 * size_mm));
  CHECK(stitched(beds).at(4, 0, 0) == Approx(slope({-10, 5, -15 * size_mm})));
}

TEST_CASE("stitch: a couch that sags between beds is allowed for") {
  std::vector<Bed> beds{bed_at("a", 0), bed_at("b", -8 * size_mm)};
  beds[1].placement.value().origin_mm[1] += 1.25 * size_mm;
  const Image image = stitched(beds);
  const Placement placement = Stitcher(beds).placement();
  for (const Index z : {5, 14, 22}) {
    CHECK(image.at(z, 4, 2) == Approx(slope(centre_of(placement, z, 4, 2))));
  }
  CHECK(image.at(14, 0, 2) == Approx(slope(centre_of(placement, 14, 0, 2))));
  CHECK(image.at(22, 0, 2) == 0);
}

TEST_CASE("stitch: edge slices and a shorter scan count for less, and a map is not scaled") {
  std::vector<Bed> beds{bed_at("a", 0), bed_at("b", -7 * size_mm)};
  const std::vector<Image> images{Image(beds[0].shape, 0.0F), Image(beds[1].shape, 1.0F)};
  const Image shares = Stitcher(beds).stitch(images);
  CHECK(shares.at(9, 0, 0) < 0.02);
  CHECK(shares.at(13, 0, 0) == Approx(0.5));
  CHECK(shares.at(17, 0, 0) > 0.98);
  beds[1].scale = 3;
  CHECK(Stitcher(beds).stitch_unscaled(images).at(13, 0, 0) == Approx(0.25));
  CHECK(Stitcher(beds).stitch_unscaled(images).at(20, 0, 0) == 1);
}

TEST_CASE("stitch: a gap is 0 and is warned of, and beds that just touch leave none") {
  const std::vector<Bed> apart{bed_at("a", 0), bed_at("b", -19 * size_mm)};
  const Stitcher stitcher(apart);
  CHECK(stitcher.measured() == std::vector<Range>{{2, 18}, {21, 37}});
  REQUIRE(stitcher.warnings().size() == 1);
  CHECK_THAT(stitcher.warnings()[0], ContainsSubstring("b: there is a gap of 13.26 mm"));
  CHECK(stitched(apart).at(19, 4, 4) == 0);
  const Stitcher touching({bed_at("a", 0), bed_at("b", -16 * size_mm)});
  CHECK(touching.measured() == std::vector<Range>{{2, 34}});
  CHECK_THAT(touching.warnings().at(0), ContainsSubstring("by only 0 mm"));
  std::vector<Bed> overlapping{bed_at("a", 0), bed_at("b", -9 * size_mm)};
  overlapping[0].active = overlapping[1].active = {3, 17};
  CHECK(Stitcher(overlapping).warnings().empty());
  overlapping[0].active = overlapping[1].active = {0, 20};
  CHECK(Stitcher(overlapping).warnings().size() == 1);
}

TEST_CASE("stitch: beds that cannot be joined are refused by name") {
  Bed first = bed_at("first.dcm", 0);
  first.frame_of_reference = "1.2.3";
  const auto join_with = [&](auto change) {
    Bed second = bed_at("second.dcm", -40);
    change(second, second.placement.value());
    return Stitcher({first, second});
  };
  const auto says = [](const std::string& words) { return ContainsSubstring("second.dcm: " + words); };
  CHECK_NOTHROW(join_with([](Bed&, Placement&) {}));
  CHECK_THROWS_WITH(join_with([](Bed& bed, Placement&) { bed.placement.reset(); }), says("gives no position"));
  CHECK_THROWS_WITH(join_with([](Bed&, Placement& at) { at.has_position = false; }), says("gives no position"));
  CHECK_THROWS_WITH(join_with([](Bed& bed, Placement&) { bed.frame_of_reference = "1.2.4"; }), says("its frame"));
  CHECK_THROWS_WITH(join_with([](Bed&, Placement& at) { at.origin_mm[2] = 0.1; }), says("is at the same position"));
  CHECK_THROWS_WITH(Stitcher({first, bed_at("second.dcm", -19 * size_mm, size_mm)}), says("is at the same position"));
  CHECK_THROWS_WITH(join_with([](Bed&, Placement& at) { at.origin_mm[2] = 1e12; }), says("lies"));
  CHECK_THROWS_WITH(join_with([](Bed&, Placement& at) { at.origin_mm[0] = 90; }), says("lies"));
  CHECK_THROWS_WITH(join_with([](Bed&, Placement& at) { at.steps_mm[2][2] = -3; }), says("has slices of"));
  CHECK_THROWS_WITH(join_with([](Bed&, Placement& at) { at.steps_mm[2][0] = 1; }), says("its axes"));
  CHECK_THROWS_WITH(join_with([](Bed& bed, Placement&) { bed.active.end = 21; }), says("its active slices"));
  CHECK_THROWS_WITH(join_with([](Bed& bed, Placement&) { bed.scale = 0; }), says("its scale"));
  CHECK_THROWS_AS(Stitcher({first}).stitch(std::vector{Image({19, 8, 8}, 0.0F)}), InputError);
}

constexpr Index side = 24;
constexpr Index views = 24;

/// A long cylinder whose activity swells and fades along z, in slices from `first` on.
Image cylinder(double first, Index slices) {
  Image image({slices, side, side}, 0.0F);
  for (Index z = 0; z < slices; ++z) {
    const double activity = 1 + 0.4 * std::sin((first + static_cast<double>(z)) / 5);
    for (Index voxel = 0; voxel < side * side; ++voxel) {
      const Index y = voxel / side;
      const bool inside = std::hypot(static_cast<double>(y) - 11.5, static_cast<double>(voxel % side) - 11.5) < 8;
      image.at(z, y, voxel % side) = inside ? static_cast<float>(activity) : 0;
    }
  }
  return image;
}

/// The body goes on past both ends of the detector, and its counts spread onto it.
Image scan_cylinder(double first, Index rows, Range active, float seconds) {
  constexpr Index beyond = 10;
  SystemGeometry system = circular_orbit(views, side, low_energy_response);
  system.axial = true;
  const Buffer<float> all = Camera(system, rows + 2 * beyond).project(cylinder(first - beyond, rows + 2 * beyond));
  ScanArrays arrays{.counts = Buffer<float>(rows * views * side, 0.0F)};
  arrays.slice_normalization = arrays.counts;
  for (Index bin = active.begin * views * side; bin < active.end * views * side; ++bin) {
    arrays.counts[bin] = seconds * all[beyond * views * side + bin];
    arrays.slice_normalization[bin] = 1;
  }
  return Camera(system, rows).reconstruct(std::move(arrays));
}

TEST_CASE("stitch: two simulated beds leave no seam above 2 % against one long scan") {
  // The last two overlap by just enough to draw no warning: with dead rows at the ends, and with none.
  const auto [offset, dead] = GENERATE(std::pair{18.0, 3}, std::pair{18.4, 3}, std::pair{21.4, 3}, std::pair{13.6, 0});
  const Range active{dead, 32 - dead};
  std::vector<Bed> beds{bed_at("a", 0), bed_at("b", -offset * size_mm)};
  for (Bed& bed : beds) {
    bed.shape = {32, side, side};
    bed.active = active;
  }
  beds[1].scale = 0.5;
  CHECK(Stitcher(beds).warnings().empty());
  const Image image =
      Stitcher(beds).stitch(std::vector{scan_cylinder(0, 32, active, 1), scan_cylinder(offset, 32, active, 2)});
  const Image long_scan = scan_cylinder(-10, 70, {0, 70}, 1);
  const Image truth = cylinder(0, 50);
  double worst_voxel = 0;
  for (Index z = 12; z < static_cast<Index>(offset) + 20; ++z) {
    const std::span<const float> slice = image.values({z, z + 1});
    CHECK(testing::sum(slice) == Approx(testing::sum(truth.values({z, z + 1}))).epsilon(0.02));
    for (Index voxel = 0; voxel < side * side; ++voxel) {
      if (truth.values({z, z + 1})[voxel] > 0) {
        worst_voxel = std::max(worst_voxel, std::abs(slice[voxel] / long_scan.values({z + 10, z + 11})[voxel] - 1.0));
      }
    }
  }
  CHECK(worst_voxel < 0.02);
}

}  // namespace
}  // namespace osem
