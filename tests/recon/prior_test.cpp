// OSL and BSREM, masks, saved iterations and stopping.
#include <cmath>
#include <numeric>

#include "data/physics/noise.hpp"
#include "projector/penalty.hpp"
#include "projector/projection.hpp"
#include "recon/osem.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/objective.hpp"

namespace osem::testing {
namespace {

Prior thick_slices(PriorKind kind, double beta) {
  return {.kind = kind, .beta = beta, .gamma = 1.5, .voxel_size_mm = 2, .slice_size_mm = 3};
}

/// About one voxel in five is outside.
Image random_mask(const Tables& tables, Index slices) {
  const ImageShape shape{slices, tables.shape().ny, tables.shape().nx};
  return {shape, random_values(shape.size(), 21, -0.25F, 1)};
}

double distance(const Image& got, const Image& want) { return worst_slice_error(got.values(), want.values(), 1); }

TEST_CASE("a prior's gradient matches finite differences of its value, at edges and around holes too") {
  for (const PriorKind kind : {PriorKind::quadratic, PriorKind::rdp}) {
    for (const ImageShape shape : {ImageShape{3, 4, 5}, {1, 3, 2}, {4, 1, 1}}) {
      const Prior prior = thick_slices(kind, 1);
      const Buffer<float> values = random_values(shape.size(), 1, -1, 9);
      std::vector<double> image(values.begin(), values.end());
      const PaddedGrid grid{static_cast<int>(shape.ny), static_cast<int>(shape.nx), static_cast<int>(shape.slices)};
      const int voxels = grid.ny * grid.nx;
      std::vector<double> padded(grid.size(), no_voxel);
      for (int index = 0; index < shape.size(); ++index) {
        padded[grid.index(index % voxels, index / voxels)] = padded_value(image[index], image[index]);
      }
      for (int index = 0; index < shape.size(); ++index) {
        constexpr double step = 1e-6;
        const auto value_at = [&](double offset) {
          std::vector<double> moved = image;
          moved[index] += offset;
          return prior_value(prior, shape, moved);
        };
        if (image[index] > 0) {
          const double* centre = &padded[grid.index(index % voxels, index / voxels)];
          const auto sums = kind == PriorKind::rdp ? sum_neighbours<PriorKind::rdp, double>
                                                   : sum_neighbours<PriorKind::quadratic, double>;
          CHECK(sums(make_penalty(prior, 1), grid, centre).gradient ==
                Approx((value_at(step) - value_at(-step)) / (2 * step)).epsilon(0).margin(1e-5));
        }
      }
    }
  }
}

BACKEND_TEST(osl_by_hand, "one OSL update follows the formula, worked out by hand") {
  // A = 2 I and x = (1, 3), so A' (y / A x) = (8, 4) and the quadratic prior's gradient is (-2, 2).
  const Tables tables({1, 2, 1, 2, 1, 3}, {.u{0, 0}, .s{1, 0}, .lsf{0, 2, 0}, .normalization{1, 1}});
  const auto projector = make_projector(tables, Subsets::interleaved(1, 1), {.backend = backend});
  const Image initial({1, 1, 2}, Buffer<float>{1, 3});
  const auto run = [&](double beta) {
    return reconstruct(
        *projector, make_scan(tables, {{8, 12}}),
        {.iterations = 1, .initial = &initial, .algorithm = Algorithm::osl, .prior{PriorKind::quadratic, beta}});
  };
  const Reconstruction mild = run(0.5);
  CHECK(mild.image.at(0, 0, 0) == Approx(8.0 / (2 - 1)));
  CHECK(mild.image.at(0, 0, 1) == Approx(12.0 / (2 + 1)));
  CHECK(mild.held_slices.empty());
  // The first denominator would be 2 - 4.
  const Reconstruction strong = run(2);
  CHECK(strong.image.at(0, 0, 0) == Approx(8.0 / 0.5));
  CHECK(strong.image.at(0, 0, 1) == Approx(12.0 / (2 + 4)));
  CHECK(strong.held_slices == std::vector<Index>{0});
}

BACKEND_TEST(osl_is_osem, "OSL is OS-EM with a beta of 0, and tends to it as beta does") {
  const Tables tables = scrambled_tables(3, 3);
  const Scan scan = make_scan(tables, {random_counts(tables, 5, 1)});
  const auto projector =
      make_projector(tables, Subsets::interleaved(tables.shape().views, 3), {.backend = backend, .slices = 5});
  const Image want = reconstruct(*projector, scan).image;
  for (const PriorKind kind : {PriorKind::quadratic, PriorKind::rdp}) {
    const auto osl = [&](double beta) {
      return reconstruct(*projector, scan, {.algorithm = Algorithm::osl, .prior{kind, beta}}).image;
    };
    CHECK(same_bits(osl(0).values(), want.values()));
    CHECK(distance(osl(1e-20), want) < 1e-5);
    CHECK(distance(osl(0.01), want) > 1e-3);
  }
}

BACKEND_TEST(optimum, "BSREM reaches the optimum that an independent optimiser finds, at any count level") {
  struct Case {
    PriorKind kind;
    double beta;
    float level;
    bool corrected;
  };
  const Tables flat = scanner_tables(4, 8, 12, Rows::narrow);
  const Subsets subsets = Subsets::interleaved(8, 4);
  const Image mask = random_mask(flat, 3);
  for (const Case& test : {Case{PriorKind::rdp, 0.5, 0.5F, false},
                           {PriorKind::rdp, 0.2, 30, true},
                           {PriorKind::rdp, 20, 30, false},
                           {PriorKind::rdp, 0.2, 1e7F, false},
                           {PriorKind::quadratic, 2, 0.5F, false},
                           {PriorKind::quadratic, 0.02, 30, true},
                           {PriorKind::quadratic, 1e-7, 1e7F, false}}) {
    const Tables tables = test.corrected ? with_axial(flat, 3) : flat;
    const auto projector = make_projector(tables, subsets, {.backend = backend, .slices = 3, .updates = 4000});
    const Image truth({3, 4, 4}, random_values(48, 3, test.level / 4, 2 * test.level));
    ScanArrays arrays{.counts{}, .attenuation = test.corrected ? random_attenuation(tables, 3) : nullptr};
    arrays.counts = forward_project(*reference(tables, subsets), truth, {}, arrays.attenuation.get());
    if (test.corrected) {
      arrays.additive = random_values(std::ssize(arrays.counts), 4, 0, test.level / 4);
      std::ranges::transform(arrays.counts, arrays.additive, arrays.counts.begin(), std::plus{});
    }
    add_poisson_noise(arrays.counts, 5);
    const Scan scan = make_scan(tables, std::move(arrays));
    const OsemOptions options{.iterations = 1000,
                              .algorithm = Algorithm::bsrem,
                              .prior = thick_slices(test.kind, test.beta),
                              .mask = test.corrected ? &mask : nullptr};
    INFO("beta " << test.beta << ", " << sum(scan.spans().counts) << " counts");
    CHECK(distance(reconstruct(*projector, scan, options).image,
                   find_optimum(tables, scan, options.prior, options.mask)) < 0.01);
  }
}

BACKEND_TEST(bsrem_edges, "BSREM lifts voxels that start at 0, takes any beta, and gives 0 for no counts") {
  const Tables tables = scanner_tables(6, 8, 12, Rows::narrow);
  const auto projector = make_projector(tables, Subsets::interleaved(8, 2), {.backend = backend, .slices = 2});
  const Scan scan = make_scan(tables, {random_counts(tables, 2, 1)});
  const Image zeros({2, 6, 6}, 0.0F);
  OsemOptions options{.iterations = 100, .algorithm = Algorithm::bsrem, .prior{PriorKind::rdp, 1}};
  const Image want = reconstruct(*projector, scan, options).image;
  CHECK(sum(reconstruct(*projector, make_scan(tables, {Buffer<float>(192, 0.0F)}), options).image.values()) == 0);
  options.initial = &zeros;
  CHECK(distance(reconstruct(*projector, scan, options).image, want) < 0.01);

  for (const PriorKind kind : {PriorKind::quadratic, PriorKind::rdp}) {
    const Image flat = reconstruct(*projector, scan, {.algorithm = Algorithm::bsrem, .prior{kind, 1e9}}).image;
    CHECK(std::ranges::min(flat.values()) == Approx(std::ranges::max(flat.values())).epsilon(1e-4));
    CHECK(sum(forward_project(*projector, flat)) == Approx(sum(scan.spans().counts)).epsilon(1e-3));
  }
}

/// Every algorithm and prior, with and without a mask, on one scan.
void check_against_reference(const Tables& tables, Index slices, bool attenuated, Backend backend) {
  const Subsets subsets = Subsets::interleaved(tables.shape().views, 3);
  const Scan scan = make_scan(tables, {.counts = random_counts(tables, slices, 1),
                                       .attenuation = attenuated ? random_attenuation(tables, slices) : nullptr});
  const Image mask = random_mask(tables, slices);
  std::vector<OsemOptions> all{{.iterations = 2, .mask = &mask}};
  for (const Image* support : {&mask, static_cast<const Image*>(nullptr)}) {
    for (const PriorKind kind : {PriorKind::quadratic, PriorKind::rdp}) {
      all.push_back({.iterations = 2, .algorithm = Algorithm::osl, .prior = thick_slices(kind, 0.02), .mask = support});
      all.push_back({.iterations = 2, .algorithm = Algorithm::bsrem, .prior = thick_slices(kind, 1), .mask = support});
    }
  }
  const auto plain = reference(tables, subsets);
  std::vector<Image> wanted;
  std::ranges::transform(all, std::back_inserter(wanted),
                         [&](const OsemOptions& options) { return reconstruct(*plain, scan, options).image; });
  for (const auto& projector : all_paths(tables, subsets, {.backend = backend, .slices = slices})) {
    TableModel model(*projector);
    for (std::size_t index = 0; index < all.size(); ++index) {
      INFO(projector->description() << ", " << slices << " slices, " << tables.shape().axial_taps << " taps, "
                                    << (attenuated ? "attenuated, " : "") << "options " << index);
      CHECK(worst_slice_error(reconstruct({model, scan}, all[index]).image.values(), wanted[index].values(), slices) <
            accuracy_tolerance);
    }
  }
}

FAST_BACKEND_TEST(priors_match, "each algorithm, prior and mask matches the reference") {
  const Tables small = scanner_tables(7, 6, 14, Rows::narrow);
  for (const Index slices : {1, 19, 130}) {
    for (const bool attenuated : {false, true}) {
      check_against_reference(small, slices, attenuated, backend);
      check_against_reference(with_axial(small, 3), slices, attenuated, backend);
    }
  }
  check_against_reference(scrambled_tables(2, 17), 3, false, backend);
  check_against_reference(scanner_tables(18, 10, 37, Rows::tails), 5, false, backend);
  check_against_reference(scanner_tables(5, 77, 10, Rows::narrow), 5, false, backend);  // Subsets of several passes.
}

FAST_BACKEND_TEST(priors_repeat, "with a prior, runs, thread counts and batch sizes all give the same bits") {
  const Tables tables = scanner_tables(70, 20, 70, Rows::narrow);
  const Subsets subsets = Subsets::interleaved(20, 2);
  const Scan scan = make_scan(tables, {random_counts(tables, 41, 3)});
  const auto one_thread = make_projector(tables, subsets, {.backend = backend, .slices = 41, .threads = 1});
  const auto three_threads = make_projector(tables, subsets, {.backend = backend, .slices = 41, .threads = 3});
  TableModel model(*three_threads);
  for (const Algorithm algorithm : {Algorithm::osl, Algorithm::bsrem}) {
    OsemOptions options{.iterations = 1, .algorithm = algorithm, .prior{PriorKind::rdp, 30}};
    const Reconstruction want = reconstruct(*one_thread, scan, options);
    CHECK(want.held_slices.empty() == (algorithm == Algorithm::bsrem));
    options.batch_slices = 9;
    const Reconstruction got = reconstruct({model, scan}, options);
    CHECK(same_bits(got.image.values(), want.image.values()));
    CHECK(got.held_slices == want.held_slices);
  }
  CHECK(reconstruct({model, scan}, {.iterations = 1, .algorithm = Algorithm::osl, .prior{PriorKind::rdp, 1e-3}})
            .held_slices.empty());
}

BACKEND_TEST(masks, "a mask zeroes what is outside it, and the counts go to what is inside") {
  const Tables tables = scanner_tables(7, 6, 14, Rows::tails);
  const auto projector = make_projector(tables, Subsets::interleaved(6, 1), {.backend = backend, .slices = 5});
  const Scan scan = make_scan(tables, {random_counts(tables, 5, 1)});
  const Image mask = random_mask(tables, 5);
  const Image image = reconstruct(*projector, scan, {.mask = &mask}).image;
  CHECK(sum(forward_project(*projector, image)) == Approx(sum(scan.spans().counts)).epsilon(1e-4));
  CHECK(same_bits(image.values(), reconstruct(*projector, scan, {.batch_slices = 2, .mask = &mask}).image.values()));
  const Image smooth =
      reconstruct(*projector, scan, {.algorithm = Algorithm::bsrem, .prior{PriorKind::rdp, 1}, .mask = &mask}).image;
  for (const Image* result : {&image, &smooth}) {
    CHECK(std::ranges::equal(result->values(), mask.values(),
                             [](float value, float inside) { return (value > 0) == (inside > 0); }));
  }
}

BACKEND_TEST(watching, "saved iterations are the images of shorter runs, and a run stops at the first small change") {
  const Tables tables = scrambled_tables(3, 3);
  const auto projector =
      make_projector(tables, Subsets::interleaved(tables.shape().views, 2), {.backend = backend, .slices = 5});
  const Scan scan = make_scan(tables, {random_counts(tables, 5, 1)});
  const auto after = [&](Index iterations) { return reconstruct(*projector, scan, {.iterations = iterations}).image; };
  std::vector<Index> saved;
  const auto check_image = [&](Index iteration, const Image& image) {
    saved.push_back(iteration);
    CHECK(same_bits(image.values(), after(iteration).values()));
  };
  reconstruct(*projector, scan, {.iterations = 7, .batch_slices = 2, .on_image = check_image, .image_interval = 3});
  CHECK(saved == std::vector<Index>{3, 6});

  double progress = 0;
  const Reconstruction stopped = reconstruct(*projector, scan,
                                             {.iterations = 500,
                                              .batch_slices = 2,
                                              .on_progress = [&](double done) { progress = done; },
                                              .stop_change = 0.05});
  const Index last = stopped.iterations;
  REQUIRE((last > 2 && last < 500));
  CHECK(progress == 1);
  CHECK(same_bits(stopped.image.values(), after(last).values()));
  CHECK(stopped.last_change == Approx(distance(after(last - 1), after(last))));
  CHECK(stopped.last_change <= 0.05);
  CHECK(distance(after(last - 2), after(last - 1)) > 0.05);
}

TEST_CASE("options say whether they couple the slices, and bad ones are refused") {
  const Image mask({3, 8, 8}, 1.0F);
  CHECK_FALSE(couples_slices({.algorithm = Algorithm::osl, .mask = &mask}));
  CHECK(couples_slices({.algorithm = Algorithm::osl, .prior{PriorKind::rdp, 1}}));
  CHECK(couples_slices({.algorithm = Algorithm::bsrem}));
  CHECK(couples_slices({.stop_change = 0.1}));

  const Tables tables = scanner_tables(8, 6, 10, Rows::narrow);
  const auto run = [&](const OsemOptions& options) {
    reconstruct(*reference(tables, Subsets::interleaved(6, 2)), make_scan(tables, {random_counts(tables, 2, 1)}),
                options);
  };
  CHECK_THROWS_WITH(run({.prior{PriorKind::rdp, 1}}), ContainsSubstring("{algorithm}"));
  CHECK_THROWS_WITH(run({.algorithm = Algorithm::osl, .prior{PriorKind::rdp, -1}}), ContainsSubstring("beta is -1"));
  CHECK_THROWS_WITH(run({.prior{.gamma = std::nan("")}}), ContainsSubstring("gamma"));
  CHECK_THROWS_WITH(run({.algorithm = Algorithm::bsrem, .prior{.slice_size_mm = 0}}), ContainsSubstring("slice size"));
  CHECK_THROWS_WITH(run({.relaxation = -1}), ContainsSubstring("relaxation"));
  CHECK_THROWS_WITH(run({.mask = &mask}), ContainsSubstring("the mask has 3 slices"));
  CHECK_THROWS_WITH(run({.on_image = [](Index, const Image&) {}, .image_interval = 0}),
                    ContainsSubstring("0 iterations"));
}

}  // namespace
}  // namespace osem::testing
