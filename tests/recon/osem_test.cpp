#include "recon/osem.hpp"

#include <cmath>

#include "data/model.hpp"
#include "data/physics/noise.hpp"
#include "projector/projection.hpp"
#include "tests/support/backends.hpp"

namespace osem::testing {
namespace {

bool is_finite_and_not_negative(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value) && value >= 0; });
}

void check_against_reference(const Tables& tables, const Subsets& subsets, const Scan& scan, Backend backend,
                             const OsemOptions& options = {.iterations = 2}) {
  const Index slices = scan.shape().slices;
  const Image want = reconstruct(*reference(tables, subsets), scan, options).image;
  for (const auto& projector : all_paths(tables, subsets, {.backend = backend, .slices = slices})) {
    INFO(projector->description() << ", " << slices << " slices of " << tables.shape().nx << "x" << tables.shape().ny);
    CHECK(worst_slice_error(reconstruct(*projector, scan, options).image.values(), want.values(), slices) <
          accuracy_tolerance);
  }
}

/// A point source, and stray counts everywhere.
Scan point_scan(const Tables& tables, Index slices) {
  Image point({slices, tables.shape().ny, tables.shape().nx}, 0.0F);
  for (Index slice = 0; slice < slices; ++slice) {
    point.at(slice, tables.shape().ny / 3 + slice, tables.shape().nx * 3 / 5) = 1000;
  }
  const Subsets all = Subsets::interleaved(tables.shape().views, 1);
  Buffer<float> counts = forward_project(*make_projector(tables, all, {.backend = Backend::cpu}), point);
  std::ranges::transform(counts, counts.begin(), [](float value) { return value + 0.002F; });
  add_poisson_noise(counts, 19);
  return make_scan(tables, {std::move(counts)});
}

BACKEND_TEST(by_hand, "one update follows the formula, worked out by hand") {
  // A = [[1, 2], [2, 3]], so A 1 + additive = (4, 10), the ratio is (2, 1), and A' 1 = (3, 5).
  const Tables tables({1, 2, 1, 2, 1, 3}, {.u{0, 0}, .s{0, 1}, .lsf{1, 2, 3}, .normalization{1, 1}});
  const Scan scan = make_scan(tables, {.counts{8, 10}, .additive{1, 5}});
  const auto projector = make_projector(tables, Subsets::interleaved(1, 1), {.backend = backend});
  const Image image = reconstruct(*projector, scan, {.iterations = 1}).image;
  CHECK(image.at(0, 0, 0) == Approx(4.0 / 3).epsilon(1e-6));
  CHECK(image.at(0, 0, 1) == Approx(7.0 / 5).epsilon(1e-6));
}

FAST_BACKEND_TEST(matches, "OS-EM matches the reference for any tables and slice count") {
  for (const Tables& tables : varied_tables()) {
    for (const Index slices : {1, 19, 130}) {
      check_against_reference(tables, Subsets::interleaved(tables.shape().views, 4),
                              make_scan(tables, {random_counts(tables, slices, 1)}), backend);
    }
  }
}

FAST_BACKEND_TEST(scan_terms, "the additive term, slice normalization and an initial image match the reference") {
  for (const Tables& tables : varied_tables()) {
    for (const Index slices : {2, 37}) {
      const Index size = slices * tables.shape().views * tables.shape().bins;
      ScanArrays arrays{random_counts(tables, slices, 2), random_values(size, 3), random_values(size, 4, 0.5F, 2)};
      std::fill_n(arrays.slice_normalization.begin(), 3 * tables.shape().bins, 0.0F);
      const Image initial = random_image(tables, slices, 5);
      check_against_reference(tables, Subsets::interleaved(tables.shape().views, 3),
                              make_scan(tables, std::move(arrays)), backend, {.iterations = 2, .initial = &initial});
    }
  }
}

FAST_BACKEND_TEST(any_subsets, "uneven, table-given and very large subsets match the reference") {
  for (const Rows rows : {Rows::narrow, Rows::tails}) {
    const Tables thirty = scanner_tables(12, 30, 24, rows);
    const Scan scan = make_scan(thirty, {random_counts(thirty, 5, 6)});
    check_against_reference(thirty, Subsets::interleaved(30, 7), scan, backend);
    check_against_reference(thirty, Subsets::interleaved(30, 30), scan, backend);
    check_against_reference(thirty, Subsets(30, {{29, 3, 3, 17}, {8}, {3, 0, 21}}), scan, backend);
    const Tables many = scanner_tables(12, 77, 24, rows);
    check_against_reference(many, Subsets::interleaved(77, 1), make_scan(many, {random_counts(many, 5, 7)}), backend);
  }
}

BACKEND_TEST(empty_parts, "zero bins, an empty slice and dead bins give a finite image, and unseen voxels are 0") {
  const Tables tables = scrambled_tables(4);
  const Index sinogram = tables.shape().views * tables.shape().bins;
  Buffer<float> counts = random_counts(tables, 5, 8);
  std::fill_n(counts.begin() + sinogram, sinogram + tables.shape().bins, 0.0F);
  Buffer<float> noisy_dead_bins = counts;
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    noisy_dead_bins[bin] += is_live(tables.normalization()[bin % sinogram]) ? 0.0F : 1e6F;
  }
  const Subsets subsets = Subsets::interleaved(tables.shape().views, 4);
  for (const auto& projector : all_paths(tables, subsets, {.backend = backend, .slices = 5})) {
    INFO(projector->description());
    const Reconstruction result = reconstruct(*projector, make_scan(tables, {noisy_dead_bins}));
    CHECK(is_finite_and_not_negative(result.image.values()));
    CHECK(sum(result.image.values({0, 1})) > 0);
    CHECK(sum(result.image.values({1, 2})) == 0);
    CHECK(result.image.at(0, 0, 0) == 0);
    CHECK(result.starved_slices.empty());
    CHECK(same_bits(result.image.values(), reconstruct(*projector, make_scan(tables, {counts})).image.values()));
  }
}

BACKEND_TEST(unseen, "a voxel that one subset does not see keeps its value for the others") {
  // View 0 sees voxel 0 alone, and view 1 sees voxel 1 alone.
  const Tables tables({2, 1, 1, 2, 2, 1}, {.u{1, 0, 0, 1}, .s{0, 0, 0, 0}, .lsf{0, 2}, .normalization{1, 1}});
  const auto projector = make_projector(tables, Subsets::interleaved(2, 2), {.backend = backend});
  const Image image = reconstruct(*projector, make_scan(tables, {{6, 10}}), {.iterations = 1}).image;
  CHECK(image.at(0, 0, 0) == Approx(3));
  CHECK(image.at(0, 0, 1) == Approx(5));
}

BACKEND_TEST(conserves, "ML-EM conserves counts, and its likelihood rises") {
  for (const Tables& tables : varied_tables()) {
    const Scan scan = make_scan(tables, {random_counts(tables, 5, 9)});
    const Subsets all = Subsets::interleaved(tables.shape().views, 1);
    for (const auto& projector : all_paths(tables, all, {.backend = backend, .slices = 5})) {
      INFO(projector->description());
      std::vector<double> likelihood;
      const OsemOptions options{.iterations = 6,
                                .on_likelihood = [&](Index, double value) { likelihood.push_back(value); }};
      const Image image = reconstruct(*projector, scan, options).image;
      CHECK(sum(forward_project(*projector, image)) == Approx(sum(scan.spans().counts)).epsilon(1e-5));
      CHECK(likelihood.size() == 6);
      CHECK(std::ranges::adjacent_find(likelihood, std::greater_equal{}) == likelihood.end());
    }
  }
}

FAST_BACKEND_TEST(repeatable, "runs, thread counts and batch sizes all give the same bits") {
  std::vector<Tables> all_tables = varied_tables();
  all_tables.push_back(scanner_tables(100, 36, 120, Rows::narrow));  // Enough work for several threads.
  all_tables.push_back(scanner_tables(40, 36, 50, Rows::tails));
  for (const Tables& tables : all_tables) {
    for (const Index slices : {2, 75}) {
      const Scan scan = make_scan(tables, {random_counts(tables, slices, 10)});
      const Subsets subsets = Subsets::interleaved(tables.shape().views, 3);
      const auto one_thread = all_paths(tables, subsets, {.backend = backend, .slices = slices, .threads = 1});
      const auto three_threads = all_paths(tables, subsets, {.backend = backend, .slices = slices, .threads = 3});
      for (std::size_t path = 0; path < one_thread.size(); ++path) {
        INFO(one_thread[path]->description() << ", " << slices << " slices");
        TableModel model(*three_threads[path]);
        const Image want = reconstruct(*one_thread[path], scan, {.iterations = 1}).image;
        for (const Index batch : {0, 0, 1, 24}) {
          const Image got = reconstruct({model, scan}, {.iterations = 1, .batch_slices = batch}).image;
          CHECK(same_bits(got.values(), want.values()));
        }
      }
    }
  }
}

BACKEND_TEST(no_memory, "one scan leaves nothing behind for the next") {
  const Tables tables = scrambled_tables(5);
  const Index size = 6 * tables.shape().views * tables.shape().bins;
  const Scan plain = make_scan(tables, {random_counts(tables, 6, 11)});
  const Scan full =
      make_scan(tables, {random_counts(tables, 6, 12), random_values(size, 1), random_values(size, 2, 1, 3)});
  const auto projector =
      make_projector(tables, Subsets::interleaved(tables.shape().views, 2), {.backend = backend, .slices = 6});
  TableModel model(*projector);
  for (const Scan* scan : {&plain, &full, &plain, &plain, &full}) {
    CHECK(same_bits(reconstruct({model, *scan}).image.values(), reconstruct(*projector, *scan).image.values()));
  }
}

FAST_BACKEND_TEST(long_run, "five hundred updates stay within the tolerance") {
  for (const Rows rows : {Rows::narrow, Rows::tails}) {
    const Tables tables = scanner_tables(16, 20, 32, rows);
    check_against_reference(tables, Subsets::interleaved(20, 5), make_scan(tables, {random_counts(tables, 5, 13)}),
                            backend, {.iterations = 100});
  }
}

FAST_BACKEND_TEST(stray_counts, "a point source with stray counts matches the reference at full size") {
  const Tables narrow = scanner_tables(168, 336, 336, Rows::narrow, 900);
  check_against_reference(narrow, Subsets::interleaved(336, 21), point_scan(narrow, 1), backend, {.iterations = 4});
}

FAST_BACKEND_TEST(stray_tails, "a point source with stray counts matches the reference when only tails explain them") {
  const Tables tails = scanner_tables(42, 48, 336, Rows::tails, 200);
  check_against_reference(tails, Subsets::interleaved(48, 6), point_scan(tails, 4), backend, {.iterations = 4});
}

TEST_CASE("a slice that many subsets drive to zero is reported") {
  const Tables tables = scanner_tables(16, 16, 32, Rows::narrow);
  Buffer<float> counts = random_counts(tables, 3, 14);
  std::fill_n(counts.begin() + Index{16} * 32, 32, 0.0F);  // Slice 1's first view is a subset with no counts.
  const auto starved = [&](Index subsets) {
    const auto projector = make_projector(tables, Subsets::interleaved(16, subsets), {.backend = Backend::cpu});
    return reconstruct(*projector, make_scan(tables, {counts})).starved_slices;
  };
  CHECK(starved(16) == std::vector<Index>{1});
  CHECK(starved(2).empty());
}

TEST_CASE("progress rises to 1 over all the batches") {
  const Tables tables = scanner_tables(8, 6, 10, Rows::narrow);
  std::vector<double> fractions;
  reconstruct(*reference(tables, Subsets::interleaved(6, 2)), make_scan(tables, {random_counts(tables, 3, 1)}),
              {.iterations = 2, .on_progress = [&](double fraction) { fractions.push_back(fraction); }});
  REQUIRE(fractions.size() == 12);
  CHECK(std::ranges::is_sorted(fractions));
  CHECK(fractions.back() == 1);
}

TEST_CASE("options that do not fit the scan are refused") {
  const Tables tables = scanner_tables(8, 6, 10, Rows::narrow);
  const auto projector = reference(tables, Subsets::interleaved(6, 2));
  const Scan scan = make_scan(tables, {random_counts(tables, 2, 1)});
  const Image three_slices({3, 8, 8}, 1.0F);
  const Image negative({2, 8, 8}, -1.0F);
  CHECK_THROWS_WITH(reconstruct(*projector, scan, {.iterations = 0}), ContainsSubstring("0 iterations"));
  CHECK_THROWS_WITH(reconstruct(*projector, scan, {.initial = &three_slices}), ContainsSubstring("3 slices"));
  CHECK_THROWS_WITH(reconstruct(*projector, scan, {.initial = &negative}), ContainsSubstring("negative"));
  CHECK_THROWS_WITH(reconstruct(*projector, Scan({2, 10, 6}, {Buffer<float>(120, 1.0F)})),
                    ContainsSubstring("10 views of 6 bins"));
}

BACKEND_TEST(overflow, "an image that overflows float32 is an error, never a result") {
  const Tables tables({1, 1, 1, 1, 1, 1}, {.u{0}, .s{0}, .lsf{1e-6F}, .normalization{1}});
  const auto projector = make_projector(tables, Subsets::interleaved(1, 1), {.backend = backend});
  CHECK_THROWS_WITH(reconstruct(*projector, make_scan(tables, {{1e36F}})), ContainsSubstring("overflowed"));
}

}  // namespace
}  // namespace osem::testing
