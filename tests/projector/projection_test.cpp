#include "projector/projection.hpp"

#include <hwy/targets.h>

#include <array>
#include <cmath>

#include "tests/support/backends.hpp"

namespace osem::testing {
namespace {

/// Projects random values both ways into NaN-filled outputs, and compares the results with the reference's.
void check_projections(const Tables& tables, Index slices, Backend backend, bool with_slice_normalization = false) {
  const TableShape& shape = tables.shape();
  const Subsets subsets = Subsets::interleaved(shape.views, std::min<Index>(shape.views, 2));
  const Image image = random_image(tables, slices, 5);
  const Buffer<float> projections = random_values(slices * shape.views * shape.bins, 6);
  Buffer<float> factors;
  if (with_slice_normalization) {
    factors = random_values(slices * shape.views * shape.bins, 7, 0.5F, 2);
    factors[shape.bins / 2] = 0;
  }
  const Buffer<float> want_forward = forward_project(*reference(tables, subsets), image, factors);
  const Image want_back = back_project(*reference(tables, subsets), projections, factors);

  for (const auto& projector : all_paths(tables, subsets, {.backend = backend, .slices = slices})) {
    INFO(projector->description() << ", " << slices << " slices of " << shape.nx << "x" << shape.ny);
    LinearMap map(*projector, slices, factors);
    Buffer<float> forward(want_forward.size(), std::nanf(""));
    Buffer<float> back(want_back.values().size(), std::nanf(""));
    map.forward(image.values(), forward);
    map.back(projections, back);
    CHECK(worst_slice_error(forward, want_forward, slices) < 2e-5);
    CHECK(worst_slice_error(back, want_back.values(), slices) < 2e-5);
  }
}

BACKEND_TEST(by_hand, "projection gives LSF[U, S + d] / normalization, worked out by hand") {
  const std::array<std::int32_t, 4> u{0, 1, 1, 0};
  const std::array<std::int32_t, 4> s{0, 1, 0, 1};
  const std::array<float, 6> lsf{1, 2, 3, 10, 20, 40};
  const std::array<float, 4> normalization{1, 2, 4, 0};
  const Tables tables = Tables::from_spans({2, 2, 1, 2, 2, 3}, {u, s, lsf, normalization});
  for (const auto& projector : all_paths(tables, Subsets::interleaved(2, 1), {.backend = backend})) {
    INFO(projector->description());
    const Buffer<float> forward = forward_project(*projector, Image({1, 1, 2}, Buffer<float>{1, 2}));
    CHECK(worst_slice_error(forward, std::array<float, 4>{41, 41, 3.5F, 0}, 1) < 1e-6);
    const Image back = back_project(*projector, std::array<float, 4>{1, 2, 4, 8});
    CHECK(worst_slice_error(back.values(), std::array<float, 2>{13, 62}, 1) < 1e-6);
  }
}

FAST_BACKEND_TEST(any_slices, "projections match the reference for any tables and slice count") {
  for (const Tables& tables : varied_tables()) {
    for (const Index slices : {1, 2, 5, 19, 70}) {
      check_projections(tables, slices, backend);
    }
  }
}

FAST_BACKEND_TEST(any_width, "projections match the reference at every width of kernel") {
  for (Index slices = 8; slices <= 152; slices += 16) {
    check_projections(scanner_tables(9, 3, 20, Rows::narrow), slices + 1, backend);
    check_projections(scanner_tables(7, 3, 20, Rows::tails), slices - 1, backend);
  }
}

FAST_BACKEND_TEST(any_shape, "projections match the reference on tiny, thin and large grids") {
  const std::vector<TableShape> shapes{{1, 1, 1, 1, 1, 1},      {3, 1, 2, 3, 2, 5},   {2, 9, 300, 1, 4, 30},
                                       {2, 700, 1, 90, 3, 720}, {60, 8, 5, 5, 9, 24}, {2, 30, 310, 290, 5, 45}};
  for (const TableShape& shape : shapes) {
    TableArrays arrays{.u{},
                       .s{},
                       .lsf = random_values(shape.lsf_rows * shape.lsf_length, 1),
                       .normalization = random_values(shape.views * shape.bins, 2, 1, 2)};
    for (const float value : random_values(shape.views * shape.voxels(), 3)) {
      const auto number = static_cast<Index>(value * 1e6F);
      arrays.u.push_back(static_cast<std::int32_t>(number % shape.lsf_rows));
      arrays.s.push_back(static_cast<std::int32_t>(number / 16 % (shape.lsf_length - shape.bins + 1)));
    }
    const Tables tables(shape, std::move(arrays));
    check_projections(tables, 1, backend);
    check_projections(tables, 6, backend);
  }
  // Several regions, each of which reaches only some of the windows.
  check_projections(scanner_tables(300, 4, 200, Rows::narrow), 5, backend);
}

FAST_BACKEND_TEST(slice_factors, "a slice normalization scales each slice's own bins") {
  for (const Tables& tables : varied_tables()) {
    check_projections(tables, 1, backend, true);
    check_projections(tables, 35, backend, true);
  }
}

BACKEND_TEST(adjoint, "back projection is the transpose of forward projection") {
  for (std::uint64_t seed = 10; seed < 22; ++seed) {
    const Tables tables = scrambled_tables(seed, seed % 2 == 0 ? 12 : 1000);
    const Index slices = seed % 3 == 0 ? 1 : 7;
    const Image x = random_image(tables, slices, seed);
    const Buffer<float> y = random_values(slices * tables.shape().views * tables.shape().bins, seed + 1);
    const Subsets subsets = Subsets::interleaved(tables.shape().views, 3);
    for (const auto& projector : all_paths(tables, subsets, {.backend = backend, .slices = slices})) {
      INFO(projector->description() << ", seed " << seed);
      CHECK(dot(forward_project(*projector, x), y) ==
            Approx(dot(x.values(), back_project(*projector, y).values())).epsilon(2e-6));
    }
  }
}

FAST_BACKEND_TEST(negative_rows, "projections match the reference when a noisy LSF dips below 0") {
  const Tables clean = scanner_tables(15, 6, 30, Rows::narrow);
  Buffer<float> lsf = random_values(static_cast<Index>(clean.lsf().size()), 4, -1e-3F, 1e-3F);
  std::ranges::transform(lsf, clean.lsf(), lsf.begin(), std::plus{});
  check_projections(Tables::from_spans(clean.shape(), {clean.u(), clean.s(), lsf, clean.normalization()}), 9, backend);
}

TEST_CASE("every instruction set that this processor has matches the reference") {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const Tables& tables : varied_tables()) {
      check_projections(tables, 1, Backend::cpu);
      check_projections(tables, 21, Backend::cpu);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_CASE("data that was not made for the tables is refused, with both shapes") {
  const Tables tables = scanner_tables(8, 6, 10, Rows::narrow);
  const auto projector = reference(tables, Subsets::interleaved(6, 1));
  CHECK_THROWS_WITH(forward_project(*projector, Image({1, 8, 9}, 1.0F)),
                    ContainsSubstring("9x8") && ContainsSubstring("8x8"));
  CHECK_THROWS_WITH(back_project(*projector, Buffer<float>(61, 1.0F)), ContainsSubstring("61 values"));
  CHECK_THROWS_WITH(back_project(*projector, Buffer<float>(60, std::nanf(""))), ContainsSubstring("[0, 0, 0]"));
  CHECK_THROWS_WITH(make_projector(tables, Subsets::interleaved(5, 1), {}), ContainsSubstring("5 views"));
  CHECK_THROWS_WITH(make_projector(tables, Subsets::interleaved(6, 1), {.backend = Backend::cuda, .device = 9999}),
                    ContainsSubstring("{backend} cpu"));
}

}  // namespace
}  // namespace osem::testing
