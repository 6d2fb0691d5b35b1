// Attenuation and the axial response.
#include <array>
#include <cmath>

#include "projector/projection.hpp"
#include "recon/osem.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/camera.hpp"

namespace osem::testing {
namespace {

void check_against_reference(const Tables& tables, Index slices, bool attenuated, Index subset_count, Backend backend) {
  const TableShape& shape = tables.shape();
  const Subsets subsets = Subsets::interleaved(shape.views, subset_count);
  const auto map = attenuated ? random_attenuation(tables, slices) : nullptr;
  const Image x = random_image(tables, slices, 1);
  const Buffer<float> y = random_values(slices * shape.views * shape.bins, 2);
  const auto plain = reference(tables, subsets);
  const Buffer<float> want_forward = forward_project(*plain, x, {}, map.get());
  const Image want_back = back_project(*plain, y, {}, map.get());
  const Scan scan = make_scan(tables, {.counts = want_forward, .additive = y, .attenuation = map});
  const Image want_image = reconstruct(*plain, scan, {.iterations = 1}).image;

  for (const auto& projector : all_paths(tables, subsets, {.backend = backend, .slices = slices})) {
    INFO(projector->description() << ", " << slices << " slices, " << shape.axial_taps << " taps, " << attenuated);
    const Buffer<float> forward = forward_project(*projector, x, {}, map.get());
    const Image back = back_project(*projector, y, {}, map.get());
    CHECK(worst_slice_error(forward, want_forward, slices) < 2e-5);
    CHECK(worst_slice_error(back.values(), want_back.values(), slices) < 2e-5);
    CHECK(dot(forward, y) == Approx(dot(x.values(), back.values())).epsilon(5e-6));
    CHECK(worst_slice_error(reconstruct(*projector, scan, {.iterations = 1}).image.values(), want_image.values(),
                            slices) < accuracy_tolerance);
  }
}

BACKEND_TEST(axial_by_hand, "slice z reaches row r with LSF_axial[U, r - z + taps / 2], worked out by hand") {
  const Tables tables({1, 1, 1, 1, 1, 1, 3}, {.u{0}, .s{0}, .lsf{1}, .normalization{1}, .lsf_axial{1, 10, 100}});
  const auto projector = make_projector(tables, Subsets::interleaved(1, 1), {.backend = backend, .slices = 3});
  const Buffer<float> forward = forward_project(*projector, Image({3, 1, 1}, Buffer<float>{1, 2, 4}));
  CHECK(worst_slice_error(forward, std::array<float, 3>{12, 124, 240}, 3) < 1e-6);
}

BACKEND_TEST(attenuation_by_hand, "attenuation runs from a voxel's centre to the detector, worked out by hand") {
  // Three voxels of 1 cm in a row. The detector is on the side of the last, then of the first, then 0.2 cm inside it.
  const Tables tables({3, 1, 1, 3, 1, 1}, {Buffer<std::int32_t>(9, 0), Buffer<std::int32_t>(9, 0), {1}, {1, 1, 1}});
  const AttenuationMap map(Image({1, 1, 3}, Buffer<float>{0.1F, 0.2F, 0.4F}), 10,
                           {.angles_deg{90, 270, 90}, .radius_mm{100, 100, 13}});
  const auto projector = make_projector(tables, Subsets::interleaved(3, 1), {.backend = backend});
  const Buffer<float> forward = forward_project(*projector, Image({1, 1, 3}, Buffer<float>{0, 1, 0}), {}, &map);
  CHECK(forward[0] == Approx(std::exp(-0.1 - 0.4)));
  CHECK(forward[1] == Approx(std::exp(-0.1 - 0.1)));
  CHECK(forward[2] == Approx(std::exp(-0.1 - 0.8 * 0.4)));
}

FAST_BACKEND_TEST(columns_match, "attenuation and the axial response match the reference, alone and together") {
  for (const Tables& tables : varied_tables()) {
    check_against_reference(tables, 1, true, 3, backend);
    check_against_reference(tables, 19, true, 3, backend);
    check_against_reference(with_axial(tables, 5), 3, true, 3, backend);
    check_against_reference(with_axial(tables, 7), 9, false, 3, backend);
  }
  const Tables small = scanner_tables(9, 30, 18, Rows::narrow);
  check_against_reference(with_axial(small, 1), 6, false, 2, backend);
  check_against_reference(with_axial(small, 3), 1, false, 2, backend);
  check_against_reference(with_axial(small, 9), 150, true, 1, backend);
  check_against_reference(with_axial(scanner_tables(5, 4, 10, Rows::narrow), 255), 261, true, 2, backend);
  check_against_reference(with_axial(scanner_tables(7, 30, 24, Rows::tails), 5), 37, true, 1, backend);
}

FAST_BACKEND_TEST(any_reach, "narrow responses of every reach match the reference, in columns of any length") {
  for (const auto& [slope, slices] : {std::pair{0.012, 21}, {0.04, 130}, {0.065, 37}, {0.065, 700}}) {
    SystemGeometry system = circular_orbit(5, slices > 200 ? 7 : 23, GaussianResponse{1.5, slope});
    system.axial = true;
    system.grid.voxel_size_mm *= 2;
    check_against_reference(build_tables(system), slices, true, 2, backend);
  }
}

FAST_BACKEND_TEST(metal, "metal in one slice leaves a point in another within the tolerance") {
  SystemGeometry system = circular_orbit(60, 32, low_energy_response);
  system.axial = true;
  const Tables tables = build_tables(system);
  Image mu = cylinder(12, 32, 0.15F, 0.15F);
  std::ranges::fill(mu.values({0, 1}), 5.0F);
  const AttenuationMap map(mu, 4.42, system.scan);
  Image point(mu.shape(), 0.0F);
  point.at(8, 15, 17) = 1;
  const Subsets subsets = Subsets::interleaved(60, 2);
  CHECK(worst_slice_error(
            forward_project(*make_projector(tables, subsets, {.backend = backend, .slices = 12}), point, {}, &map),
            forward_project(*reference(tables, subsets), point, {}, &map), 12) < accuracy_tolerance);
}

FAST_BACKEND_TEST(masked_columns, "skipping the columns that a mask leaves out changes neither this run nor the next") {
  const Tables tables = with_axial(scanner_tables(21, 12, 42, Rows::narrow), 5);
  const Subsets subsets = Subsets::interleaved(12, 3);
  const Scan scan = make_scan(tables, {random_counts(tables, 9, 1)});
  const Image mask = cylinder(9, 21, 0, 1);
  const auto projector = make_projector(tables, subsets, {.backend = backend, .slices = 9});
  TableModel model(*projector);
  for (const OsemOptions& options : {OsemOptions{.mask = &mask}, {}, {.algorithm = Algorithm::bsrem, .mask = &mask}}) {
    CHECK(worst_slice_error(reconstruct({model, scan}, options).image.values(),
                            reconstruct(*reference(tables, subsets), scan, options).image.values(),
                            9) < accuracy_tolerance);
  }
  const Image x = random_image(tables, 9, 2);
  CHECK(worst_slice_error(Problem(model, scan).project(x).front(), forward_project(*reference(tables, subsets), x), 9) <
        2e-5);
}

FAST_BACKEND_TEST(columns_repeat, "kept and recomputed attenuation, threads and batches all give the same bits") {
  const Tables flat = scanner_tables(70, 20, 70, Rows::narrow);
  for (const Tables& tables : {flat, with_axial(flat, 5)}) {
    const Subsets subsets = Subsets::interleaved(20, 2);
    const Buffer<float> counts = random_counts(tables, 41, 3);
    const Scan plain = make_scan(tables, {counts});
    const Scan attenuated = make_scan(tables, {.counts = counts, .attenuation = random_attenuation(tables, 41)});
    const auto keeping = make_projector(tables, subsets, {.backend = backend, .slices = 41, .threads = 1});
    const auto recomputing =
        make_projector(tables, subsets, {.backend = backend, .slices = 41, .threads = 3, .attenuation_cache_bytes = 0});
    TableModel model(*recomputing);
    for (const auto& [scan, batch] : {std::pair{&attenuated, 0}, {&plain, 0}, {&attenuated, 0}, {&attenuated, 9}}) {
      CHECK(same_bits(reconstruct({model, *scan}, {.iterations = 1, .batch_slices = batch}).image.values(),
                      reconstruct(*keeping, *scan, {.iterations = 1}).image.values()));
    }
  }
}

TEST_CASE("a row whose counts come from its neighbour's slice is not reported as starved") {
  // All of slice z lands on row z + 1.
  const Tables tables({1, 1, 1, 1, 1, 1, 3}, {.u{0}, .s{0}, .lsf{1}, .normalization{1}, .lsf_axial{0, 0, 1}});
  const Reconstruction result =
      reconstruct(*reference(tables, Subsets::interleaved(1, 1)), make_scan(tables, {{0, 50, 0}}));
  CHECK(result.image.at(0, 0, 0) == Approx(50));
  CHECK(result.starved_slices.empty());
}

TEST_CASE("an attenuation map or an axial table that does not fit is refused") {
  const Tables tables = scanner_tables(8, 6, 10, Rows::narrow);
  const auto map = random_attenuation(tables, 3);
  CHECK_THROWS_WITH(
      forward_project(*reference(tables, Subsets::interleaved(6, 1)), Image({2, 8, 8}, 1.0F), {}, map.get()),
      ContainsSubstring("8x8x3") && ContainsSubstring("8x8x2"));
  CHECK_THROWS_WITH(with_axial(tables, 4), ContainsSubstring("odd"));
  CHECK_THROWS_WITH(AttenuationMap(Image({1, 2, 2}, -1.0F), 4, {.angles_deg{0}}), ContainsSubstring("negative"));
  CHECK_THROWS_WITH(AttenuationMap(Image({1, 2, 2}, 1.0F), 4, {}), ContainsSubstring("{arc}"));
}

}  // namespace
}  // namespace osem::testing
