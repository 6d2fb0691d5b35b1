// The search for the prior's optimum.
#include <cmath>

#include "data/physics/table_builder.hpp"
#include "projector/projection.hpp"
#include "projector/steps.hpp"
#include "recon/bootstrap.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/camera.hpp"
#include "tests/support/objective.hpp"

namespace osem::testing {
namespace {

OsemOptions map_options(PriorKind kind, double beta) {
  return {.iterations = usual_map_iterations,
          .algorithm = Algorithm::map,
          .prior{.kind = kind, .beta = beta, .gamma = 1.5, .voxel_size_mm = 2, .slice_size_mm = 3}};
}

double distance(const Image& got, const Image& want) { return worst_slice_error(got.values(), want.values(), 1); }

Image converged(Reconstruction result) {
  CHECK(result.iterations < usual_map_iterations);
  CHECK(result.distance_left <= map_tolerance);
  return std::move(result.image);
}

std::unique_ptr<Projector> plan(const Tables& tables, Index subsets, Backend backend, Index slices) {
  return make_projector(tables, Subsets::interleaved(tables.shape().views, subsets),
                        {.backend = backend, .slices = slices, .updates = usual_map_iterations * subsets});
}

BACKEND_TEST(dots, "a workspace's dot product is float64's, and leaves out the padding") {
  const auto workspace = make_workspace({.backend = backend});
  std::vector<Packing> packings{{}, {.step = 16}};
  if (backend != Backend::cuda) {
    packings.push_back({.step = 4, .most_width = 8, .tile_places = 16});
  }
  for (const Packing& packing : packings) {
    for (const ImageShape shape : {ImageShape{1, 1, 1}, {19, 5, 7}, {37, 90, 101}}) {
      const Layout layout(shape, packing);
      const Buffer<float> left = random_values(shape.size(), 1, -1e20F, 3e20F);
      const Buffer<float> right = random_values(shape.size(), 2, -1e20F, 3e20F);
      const Array first(*workspace, layout, left);
      const Array second(*workspace, layout, right);
      CHECK(workspace->dot(first, second) == Approx(dot(left, right)).epsilon(1e-11));

      // As a plain run of values, all of an array's memory can be filled.
      const Array ones(*workspace, layout);
      workspace->run(Layout(ImageShape{1, 1, layout.size()}), {Fill{ones, 1}});
      CHECK(workspace->dot(ones, ones) == static_cast<double>(shape.size()));
    }
  }
}

BACKEND_TEST(map_optimum, "MAP stops at the optimum that an independent optimiser finds, for weak and strong priors") {
  struct Case {
    PriorKind kind;
    double beta;
    float level;
    bool corrected;  ///< With a mask, attenuation, an additive term, dead bins and an axial response.
  };
  const Tables flat = scanner_tables(4, 8, 12, Rows::narrow);
  const Image mask({3, 4, 4}, random_values(48, 21, -0.25F, 1));
  for (const Case& test : {Case{PriorKind::rdp, 0.5, 0.5F, false},
                           {PriorKind::rdp, 0.01, 30, false},
                           {PriorKind::rdp, 0.2, 30, true},
                           {PriorKind::rdp, 20, 30, false},
                           {PriorKind::rdp, 0.2, 1e7F, false},
                           {PriorKind::quadratic, 2, 0.5F, false},
                           {PriorKind::quadratic, 0.001, 30, false},
                           {PriorKind::quadratic, 0.02, 30, true},
                           {PriorKind::quadratic, 1e-7, 1e7F, false}}) {
    const Tables tables = test.corrected ? with_axial(flat, 3) : flat;
    const Image truth({3, 4, 4}, random_values(48, 3, test.level / 4, 2 * test.level));
    const auto map = test.corrected ? random_attenuation(tables, 3) : nullptr;
    ScanArrays arrays{.counts = forward_project(*plan(tables, 1, Backend::reference, 3), truth, {}, map.get()),
                      .attenuation = map};
    if (test.corrected) {
      arrays.additive = random_values(std::ssize(arrays.counts), 4, 0, test.level / 4);
      std::ranges::transform(arrays.counts, arrays.additive, arrays.counts.begin(), std::plus{});
      arrays.slice_normalization = random_values(std::ssize(arrays.counts), 6);
      std::ranges::transform(arrays.slice_normalization, arrays.slice_normalization.begin(),
                             [](float chance) { return chance < 0.1F ? 0.0F : 1.0F; });
    }
    arrays.counts = noisy(std::move(arrays.counts), 5);
    const Scan scan = make_scan(tables, std::move(arrays));
    OsemOptions options = map_options(test.kind, test.beta);
    options.mask = test.corrected ? &mask : nullptr;
    const Image want = find_optimum(tables, scan, options.prior, options.mask);
    for (const Index subsets : {1, 3}) {
      INFO("beta " << test.beta << ", level " << test.level << ", " << subsets << " subsets");
      CHECK(distance(converged(reconstruct(*plan(tables, subsets, backend, 3), scan, options)), want) < 0.01);
    }
  }
}

FAST_BACKEND_TEST(map_is_bsrem, "MAP ends where a long run of BSREM does, on a noisy body in air, from any start") {
  constexpr Index slices = 3;
  constexpr Index long_run = 4000;
  const Tables tables = build_tables(circular_orbit(16, 16, GaussianResponse{1.5, 0.0163}));
  const auto whole = plan(tables, 1, backend, slices);
  // With one subset BSREM needs no relaxation, under which it nears a weak prior's optimum very slowly.
  const auto for_long_run = make_projector(tables, Subsets::interleaved(16, 1), {.backend = backend, .slices = slices});
  const Scan scan = make_scan(tables, {noisy(forward_project(*whole, cylinder(slices, 16, 3, 12)), 1)});
  const Image zeros({slices, 16, 16}, 0.0F);
  const Image wild({slices, 16, 16}, random_values(slices * 16 * 16, 2, 0, 1e4F));
  const Image early = reconstruct(*whole, scan, {.iterations = 100}).image;
  for (const auto& [kind, beta] : {std::pair{PriorKind::rdp, 0.03},
                                   {PriorKind::rdp, 3.0},
                                   {PriorKind::quadratic, 0.005},
                                   {PriorKind::quadratic, 1.0}}) {
    OsemOptions options = map_options(kind, beta);
    const Image want = reconstruct(*for_long_run, scan,
                                   {.iterations = long_run, .algorithm = Algorithm::bsrem, .prior = options.prior})
                           .image;
    for (const Image* start : {static_cast<const Image*>(nullptr), &zeros, &wild, &early, &want}) {
      INFO("beta " << beta << ", a start that sums to " << (start != nullptr ? sum(start->values()) : -1));
      options.initial = start;
      CHECK(distance(converged(reconstruct(*whole, scan, options)), want) < 0.01);
    }
  }
}

FAST_BACKEND_TEST(map_joint, "MAP solves beds together, and each replicate of a bootstrap, as BSREM does") {
  const Tables tables = scanner_tables(5, 6, 10, Rows::narrow);
  const ImageShape whole{6, 5, 5};
  const std::array scans{make_scan(tables, {random_counts(tables, 4, 1)}),
                         make_scan(tables, {random_counts(tables, 4, 2)})};
  const auto projector = make_projector(tables, Subsets::interleaved(6, 1), {.backend = backend, .slices = 4});
  TableModel model(
      {{projector.get(), Cut{whole, {{{}, {}, {0, 1}}}}}, {projector.get(), Cut{whole, {{{}, {}, {2, 1}}}}}});
  const OsemOptions map = map_options(PriorKind::rdp, 0.3);
  const OsemOptions bsrem{.iterations = 1000, .algorithm = Algorithm::bsrem, .prior = map.prior};
  const Image image = converged(reconstruct({model, scans}, map));
  CHECK(distance(image, reconstruct({model, scans}, bsrem).image) < 0.01);
  const Image replicate = Bootstrap({model, scans}, map, 3).replicate(1);
  CHECK(distance(replicate, Bootstrap({model, scans}, bsrem, 3).replicate(1)) < 0.01);
  CHECK(distance(replicate, image) > 0.02);
}

BACKEND_TEST(map_edges, "MAP gives 0 for no counts and unseen voxels, and never takes tiny steps for convergence") {
  const Tables tables = scrambled_tables(3, 3);
  const auto projector = plan(tables, 1, backend, 2);
  const Buffer<float> counts = random_counts(tables, 2, 1);
  const Image ones({2, tables.shape().ny, tables.shape().nx}, 1.0F);
  OsemOptions options = map_options(PriorKind::rdp, 1);
  options.initial = &ones;
  CHECK(converged(reconstruct(*projector, make_scan(tables, {counts}), options)).at(0, 0, 0) == 0);
  CHECK(sum(converged(reconstruct(*projector, make_scan(tables, {scaled(counts, 0)}), options)).values()) == 0);

  // Half of the counts are additive, so the first image is twice too bright, and these priors hold it nearly flat.
  const Tables plain = scanner_tables(6, 8, 12, Rows::narrow);
  const auto other = plan(plain, 1, backend, 2);
  const Image truth({2, 6, 6}, 5.0F);
  const Buffer<float> half = forward_project(*other, truth);
  for (const PriorKind kind : {PriorKind::quadratic, PriorKind::rdp}) {
    const Scan background = make_scan(plain, {half, scaled(half, 2)});
    CHECK(std::ranges::max(converged(reconstruct(*other, background, map_options(kind, 0.3))).values()) < 1e-6);
    for (const double beta : {1e2, 1e4, 1e6, 1e9}) {
      const Reconstruction result =
          reconstruct(*other, make_scan(plain, {scaled(half, 2), half}), map_options(kind, beta));
      INFO("beta " << beta << ": " << result.distance_left << " left after " << result.iterations);
      CHECK((result.distance_left <= map_tolerance) == (distance(result.image, truth) < 0.01));
      CHECK((result.distance_left <= map_tolerance || beta > 1e2));
    }
  }
}

FAST_BACKEND_TEST(map_repeats, "with MAP, runs and thread counts give the same bits") {
  const Tables tables = scanner_tables(70, 6, 70, Rows::narrow);
  const Scan scan = make_scan(tables, {random_counts(tables, 41, 3)});
  OsemOptions options = map_options(PriorKind::rdp, 0.3);
  options.iterations = 9;
  const auto run = [&](int threads) {
    const auto projector =
        make_projector(tables, Subsets::interleaved(6, 1), {.backend = backend, .slices = 41, .threads = threads});
    return reconstruct(*projector, scan, options).image;
  };
  CHECK(same_bits(run(1).values(), run(3).values()));
}

BACKEND_TEST(map_watching, "MAP reports its progress and its images, and says when its iterations were too few") {
  const Tables tables = scanner_tables(7, 6, 14, Rows::narrow);
  const auto projector = plan(tables, 1, backend, 3);
  const Scan scan = make_scan(tables, {random_counts(tables, 3, 1)});
  OsemOptions options = map_options(PriorKind::rdp, 0.02);
  options.iterations = 8;
  const Reconstruction cut_short = reconstruct(*projector, scan, options);
  CHECK(cut_short.iterations == 8);

  std::vector<double> shares;
  std::vector<double> likelihoods;
  std::vector<Image> images;
  options.iterations = usual_map_iterations;
  options.on_progress = [&](double share) { shares.push_back(share); };
  options.on_likelihood = [&](Index /*iteration*/, double likelihood) { likelihoods.push_back(likelihood); };
  options.on_image = [&](Index /*iteration*/, const Image& image) { images.push_back(image); };
  options.image_interval = 8;
  const Reconstruction result = reconstruct(*projector, scan, options);
  CHECK(std::ranges::is_sorted(shares));
  CHECK(shares.end()[-2] > 0.5);
  CHECK(shares.back() == 1);
  CHECK(std::ssize(likelihoods) == result.iterations);
  CHECK(likelihoods.back() > likelihoods.front());
  REQUIRE(std::ssize(images) == result.iterations / 8);
  CHECK(same_bits(images.front().values(), cut_short.image.values()));
  CHECK(distance(cut_short.image, result.image) > 0.01);
  CHECK(cut_short.distance_left >= distance(cut_short.image, result.image));
}

TEST_CASE("MAP refuses a beta of 0, and a second rule for stopping") {
  CHECK_THROWS_WITH(check_options(map_options(PriorKind::rdp, 0)), ContainsSubstring("{beta} above 0"));
  OsemOptions options = map_options(PriorKind::rdp, 1);
  options.stop_change = 0.01;
  CHECK_THROWS_WITH(check_options(options), ContainsSubstring("stops by itself"));
}

}  // namespace
}  // namespace osem::testing
