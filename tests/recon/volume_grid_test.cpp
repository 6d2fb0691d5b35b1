// Where beds lie in the image's grid.
#include "recon/model/volume_grid.hpp"

#include <cmath>

#include "tests/support/catch.hpp"

namespace osem {
namespace {

constexpr double size_mm = 4.42;

/// Twenty rows, of which the middle sixteen are active.
BedRows bed_at(const std::string& name, double first_z_mm, bool rows_run_to_feet = true) {
  BedRows bed{name, {{20, 8, 8}, {size_mm, size_mm}, {Point{-10, 5, first_z_mm}}}, {0, 20}, {2, 18}};
  bed.grid.axis.rows_run_to_feet = rows_run_to_feet;
  return bed;
}

/// Each bed's voxels must be, in the patient, where its cut puts them in the grid.
void check_cuts(std::span<const BedRows> beds, const VolumeGrid& volume) {
  const Placement whole = volume.grid.cut(volume.solved).placement().value();
  for (std::size_t bed = 0; bed < beds.size(); ++bed) {
    const Placement own = beds[bed].grid.placement().value();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto [first, step] = volume.cuts.at(bed).axes[axis];
      CHECK(whole.origin_mm[axis] + first * whole.steps_mm[axis][axis] == Approx(own.origin_mm[axis]).margin(1e-6));
      CHECK(step * whole.steps_mm[axis][axis] == Approx(own.steps_mm[axis][axis]));
    }
  }
}

TEST_CASE("beds join by patient coordinates, whatever their offset, direction, sag and order") {
  const double offset = GENERATE(8.0, 7.3, 9.5);
  const bool reversed = GENERATE(false, true);
  std::vector beds{bed_at("c", 100 - 18 * size_mm), bed_at("a", 100),
                   bed_at("b", 100 - (offset + (reversed ? 19 : 0)) * size_mm, !reversed)};
  beds[2].grid.axis.first_row_mm.value()[1] += 1.25 * size_mm;
  const Checks checks;
  const VolumeGrid volume = plan_volume(beds, {}, checks);
  CHECK(volume.grid.shape == ImageShape{38, 8, 8});
  CHECK(volume.measured == std::vector<Range>{{2, 36}});
  CHECK(volume.grid.axis.first_row_mm == Point{-10, 5, 100});
  CHECK(checks.warnings().empty());
  check_cuts(beds, volume);
  check_cuts(beds, plan_volume(beds, {.slices = 9, .thickness_mm = 7}, checks));
}

TEST_CASE("the grid runs the way of the bed nearest the head") {
  const std::vector beds{bed_at("low", 0), bed_at("high", -9 * size_mm, false)};
  const VolumeGrid volume = plan_volume(beds, {}, Checks());
  CHECK_FALSE(volume.grid.axis.rows_run_to_feet);
  CHECK(volume.grid.placement().value().origin_mm[2] == Approx(-19 * size_mm));
}

TEST_CASE("a gap between beds is warned of, and beds that just touch leave none") {
  const Checks checks;
  CHECK(plan_volume(std::vector{bed_at("a", 0), bed_at("b", -16 * size_mm)}, {}, checks).measured ==
        std::vector<Range>{{2, 34}});
  CHECK(plan_volume(std::vector{bed_at("a", 0), bed_at("b", -19 * size_mm)}, {}, checks).measured ==
        std::vector<Range>{{2, 18}, {21, 37}});
  REQUIRE(checks.warnings().size() == 1);
  CHECK_THAT(checks.warnings()[0], ContainsSubstring("b: there is a gap of 13.26 mm"));
}

TEST_CASE("beds that cannot be joined are refused by name") {
  const auto join_with = [&](auto change) {
    BedRows second = bed_at("second.dcm", -40);
    change(second.grid, second.grid.axis.first_row_mm);
    return plan_volume(std::vector{bed_at("first.dcm", 0), second}, {}, Checks());
  };
  const auto says = [](const std::string& words) { return ContainsSubstring("second.dcm: " + words); };
  CHECK_NOTHROW(join_with([](auto&, auto&) {}));
  CHECK_THROWS_WITH(join_with([](auto&, auto& at) { at.reset(); }), says("does not say where it is"));
  CHECK_THROWS_WITH(join_with([](auto&, auto& at) { at.value()[2] = -0.1; }), says("is at the same position"));
  CHECK_THROWS_WITH(join_with([](auto&, auto& at) { at.value()[2] = -1e12; }), says("lies"));
  CHECK_THROWS_WITH(join_with([](auto&, auto& at) { at.value()[0] = 90; }), says("lies"));
  CHECK_THROWS_WITH(join_with([](auto& grid, auto&) { grid.spacing.slice_size_mm = 3; }), says("has "));
}

}  // namespace
}  // namespace osem
