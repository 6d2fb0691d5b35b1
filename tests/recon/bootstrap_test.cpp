#include "recon/bootstrap.hpp"

#include <array>
#include <cmath>
#include <map>

#include "data/physics/scatter.hpp"
#include "data/support/counter_draws.hpp"
#include "data/support/moments.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/camera.hpp"

namespace osem::testing {
namespace {

/// Bin d of view p sees voxel (d, p) alone, so one update from 1 gives counts / (1 + additive).
Tables identity_tables(Index views, Index bins) {
  TableArrays arrays{
      .u{}, .s{}, .lsf = Buffer<float>(2 * (2 * bins - 1), 0.0F), .normalization = Buffer<float>(views * bins, 1.0F)};
  arrays.lsf[3 * bins - 2] = 1;
  for (Index index = 0; index < views * views * bins; ++index) {
    arrays.u.push_back(index / (views * bins) == index / bins % views ? 1 : 0);
    arrays.s.push_back(static_cast<std::int32_t>(bins - 1 - index % bins));
  }
  return {{views, bins, views, bins, 2, 2 * bins - 1}, std::move(arrays)};
}

Buffer<float> draw_all(std::span<const float> means, const DrawKey& key, Index first = 0) {
  Buffer<float> counts(means.size());
  for (Index index = 0; index < std::ssize(means); ++index) {
    counts[index] = draw_poisson(means[index], key, first + index);
  }
  return counts;
}

TEST_CASE("Philox gives its authors' known answers") {
  const auto words = [](PhiloxBlock block) { return std::array{block.a, block.b, block.c, block.d}; };
  CHECK(words(philox({0, 0, 0, 0}, 0)) == words({0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  CHECK(words(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822)) ==
        words({0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST_CASE("draws have a Poisson mean, variance and shape, at small and large means") {
  constexpr int draws = 50'000;
  for (const float mean : {0.02F, 1.0F, 7.5F, 15.9F, 16.0F, 70.0F, 1e4F, 1e10F}) {
    INFO("mean " << mean);
    std::map<float, int> seen;
    double total = 0;
    double squares = 0;
    for (const float count : draw_all(Buffer<float>(draws, mean), {.seed = 1})) {
      seen[count] += 1;
      total += count - mean;
      squares += static_cast<double>(count - mean) * (count - mean);
    }
    // Each bound is four standard errors.
    CHECK(std::abs(total / draws) < 4 * std::sqrt(mean / draws));
    CHECK(std::abs(squares / draws - mean) < 4 * std::sqrt((2.0 * mean * mean + mean) / draws));
    if (mean < 100) {
      double chi_square = 0;
      int classes = 0;
      double expected = draws * std::exp(-static_cast<double>(mean));
      for (int count = 0; count < 200; expected *= static_cast<double>(mean) / ++count) {
        chi_square += expected > 9 ? std::pow(seen[static_cast<float>(count)] - expected, 2) / expected : 0;
        classes += expected > 9 ? 1 : 0;
      }
      CHECK(chi_square < classes + 4 * std::sqrt(2 * classes));
    }
  }
  CHECK(draw_poisson(0, {}, 0) == 0);
  CHECK(draw_poisson(3e38F, {}, 0) == 3e38F);
}

TEST_CASE("each part of a draw's key gives independent draws") {
  const Buffer<float> means(4000, 100.0F);
  const auto noise = [&](const DrawKey& key, Index first = 0) {
    Buffer<float> counts = draw_all(means, key, first);
    std::ranges::transform(counts, means, counts.begin(), std::minus{});
    return counts;
  };
  const std::vector<Buffer<float>> all{noise({}),
                                       noise({.seed = 1}),
                                       noise({.seed = 1ULL << 32U}),
                                       noise({.replicate = 1}),
                                       noise({.stream = 1}),
                                       noise({.window = 1}),
                                       noise({}, 1),
                                       noise({}, Index{1} << 53)};
  for (std::size_t first = 0; first < all.size(); ++first) {
    for (std::size_t second = 0; second < first; ++second) {
      CHECK(std::abs(dot(all[first], all[second])) < 4 * 100 * std::sqrt(4000));
    }
  }
}

TEST_CASE("running moments match the two-pass formula, however large the mean") {
  RunningMoments moments(2);
  CHECK_THROWS_WITH(moments.standard_deviations(), ContainsSubstring("2 or more"));
  for (const float value : {4.0F, 7.0F, 13.0F, 16.0F}) {
    moments.add(std::array{value, value + 1e7F});
  }
  CHECK(moments.means()[1] == 1e7 + 10);
  for (const float deviation : moments.standard_deviations()) {
    CHECK(deviation == Approx(std::sqrt(30.0)).epsilon(1e-6));
  }
}

BACKEND_TEST(same_draws, "a replicate's counts are the draws of its key, in any batches, pieces and order") {
  const Tables tables = identity_tables(3, 11);
  for (const Index slices : {1, 19, 130}) {
    const auto projector = make_projector(tables, Subsets::interleaved(3, 1), {.backend = backend, .slices = slices});
    const Scan scan = make_scan(tables, {random_values(slices * 33, 1, -5, 60)});
    TableModel model(*projector);
    for (const Index batch : {0, 7}) {
      Bootstrap bootstrap({model, scan}, {.iterations = 1, .batch_slices = batch}, 5,
                          {{.stream = 2, .first_row = 1000}});
      for (const std::uint32_t number : {3, 0, 3}) {
        Image image = bootstrap.replicate(number);
        std::ranges::transform(image.values(), image.values().begin(), [](float value) { return std::round(value); });
        CHECK(std::ranges::equal(image.values(), draw_all(scan.spans().counts, {5, number, 2, 0}, Index{1000} * 33)));
      }
    }
  }
}

BACKEND_TEST(scatter_draws, "a replicate's scatter is the estimate from its drawn windows, and the fixed term stays") {
  const ScanShape shape{19, 5, 7};
  const Range active{2, 12};
  const ScanGeometry geometry{.bin_size_mm = 4, .slice_size_mm = 5};
  const Tables tables = identity_tables(shape.views, shape.bins);
  const auto projector = make_projector(tables, Subsets::interleaved(5, 1), {.backend = backend, .slices = 19});
  const Buffer<float> counts = random_values(shape.size(), 1, 0, 100);
  const Buffer<float> fixed = random_values(shape.size(), 2);
  ScatterWindows windows{
      .terms{{0, 1.5, random_values(shape.size(), 4, 0, 5)}, {2, 0.5, random_values(shape.size(), 5, 0, 30)}},
      .rows{0, 19}};
  TableModel model(*projector);

  for (const bool smooth : {false, true}) {
    Buffer<float> estimate(shape.size(), 0.0F);
    for (const WindowCounts& term : windows.terms) {
      add_scatter(estimate, {term.window, term.weight},
                  draw_all(term.counts, {9, 1, 0, static_cast<std::uint16_t>(term.window + 1)}));
    }
    if (smooth) {
      const Index sinogram = shape.views * shape.bins;
      const std::span<float> all(estimate);
      windows.smoothing.emplace(shape, active, geometry, 10)
          .apply({active.size(), shape.views, shape.bins},
                 all.subspan(active.begin * sinogram, active.size() * sinogram));
      std::ranges::fill(all.first(active.begin * sinogram), 0.0F);
      std::ranges::fill(all.subspan(active.end * sinogram), 0.0F);
    }
    Buffer<float> want = draw_all(counts, {9, 1, 0, 0});
    for (std::size_t bin = 0; bin < want.size(); ++bin) {
      want[bin] /= 1 + estimate[bin] + (smooth ? fixed[bin] : 0);
    }
    for (const Range piece : {Range{0, 19}, {0, 5}, {6, 14}, {17, 19}}) {
      const auto cut = [&](const Buffer<float>& values) {
        return Buffer<float>(values.begin() + piece.begin * 35, values.begin() + piece.end * 35);
      };
      const Scan scan = make_scan(tables, {cut(counts)});
      windows.fixed_additive = smooth ? cut(fixed) : Buffer<float>();
      for (const Index batch : {0, 4}) {
        INFO("rows " << piece.begin << ":" << piece.end << ", batches of " << batch << ", smoothing " << smooth);
        Bootstrap bootstrap({model, scan}, {.iterations = 1, .batch_slices = batch}, 9,
                            {{.scatter = windows, .first_row = piece.begin}});
        std::ignore = bootstrap.replicate(0);
        CHECK(worst_slice_error(bootstrap.replicate(1).values(), cut(want), piece.size()) < 2e-5);
      }
    }
  }
}

BACKEND_TEST(sharing, "bootstraps and plain runs can take turns with one model") {
  const Tables tables = with_axial(scanner_tables(7, 6, 14, Rows::narrow), 3);
  const auto projector = make_projector(tables, Subsets::interleaved(6, 2), {.backend = backend, .slices = 5});
  const Buffer<float> additive = random_values(Index{5} * 6 * 14, 2);
  const Scan first = make_scan(tables, {random_counts(tables, 5, 1), additive, {}, random_attenuation(tables, 5)});
  const Scan second = make_scan(tables, {random_counts(tables, 5, 2)});
  const OsemOptions bsrem{.iterations = 2, .algorithm = Algorithm::bsrem, .prior{PriorKind::rdp, 1}};
  TableModel model(*projector);
  Bootstrap one({model, first}, {}, 1);
  Bootstrap other({model, second}, bsrem, 1, {{.scatter{.terms{{0, 1, additive}}, .rows{0, 5}}}});

  // Without windows, a replicate is the reconstruction of its draws with the scan's own corrections.
  const Scan drawn =
      make_scan(tables, {draw_all(first.spans().counts, {1, 4}), additive, {}, random_attenuation(tables, 5)});
  const Image want_one = reconstruct(*projector, drawn).image;
  const Image want_other = other.replicate(4);
  for (int turn = 0; turn < 2; ++turn) {
    std::ignore = one.replicate(0);
    CHECK(same_bits(one.replicate(4).values(), want_one.values()));
    CHECK(same_bits(other.replicate(4).values(), want_other.values()));
    CHECK(same_bits(reconstruct({model, second}).image.values(), reconstruct(*projector, second).image.values()));
    CHECK(same_bits(other.replicate(4).values(), want_other.values()));
  }
}

FAST_BACKEND_TEST(spread, "the median voxel's deviation is within 10 % of the spread over 200 independent scans") {
  constexpr Index slices = 4;
  const SystemGeometry system = circular_orbit(12, 16, low_energy_response);
  const Tables tables = build_tables(system);
  const auto projector = make_projector(tables, Subsets::interleaved(12, 3), {.backend = backend, .slices = slices});
  const auto map = std::make_shared<AttenuationMap>(cylinder(slices, 16, 0.15F, 0.15F), 4.42, system.scan);
  const Image truth = cylinder(slices, 16, 4, 12);
  // Scatter is a third of the counts, and is estimated from a narrow window, whose noise matters as much as the peak's.
  constexpr float weight = 5;
  const Buffer<float> primary = forward_project(*projector, truth, {}, map.get());
  const Buffer<float> peak = scaled(primary, 1.5F);
  const Buffer<float> window = scaled(primary, 0.5F / weight);
  const auto scan = [&](std::uint64_t seed) {
    return make_scan(tables, {noisy(peak, seed), scaled(noisy(window, seed + 1000), weight), {}, map});
  };

  TableModel model(*projector);
  const OsemOptions options{.iterations = 2};
  RunningMoments scans(truth.shape().size());
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    scans.add(reconstruct({model, scan(seed)}, options).image.values());
  }
  const Buffer<float> want = scans.standard_deviations();
  const Scan measured = scan(0);
  const auto median_ratio = [&](ScatterWindows windows) {
    Bootstrap bootstrap({model, measured}, options, 1, {{.scatter = std::move(windows)}});
    RunningMoments replicates(truth.shape().size());
    for (Index number = 0; number < 100; ++number) {
      replicates.add(bootstrap.replicate(number).values());
    }
    const Buffer<float> got = replicates.standard_deviations();
    std::vector<double> ratios;
    for (std::size_t voxel = 0; voxel < got.size(); ++voxel) {
      if (truth.values()[voxel] > 0) {
        ratios.push_back(got[voxel] / want[voxel]);
      }
    }
    std::ranges::sort(ratios);
    return ratios[ratios.size() / 2];
  };
  CHECK(std::abs(median_ratio({.terms{{0, weight, noisy(window, 1000)}}, .rows{0, slices}}) - 1) < 0.1);
  CHECK(median_ratio({}) < 0.9);  // So the windows do have to be drawn.
}

TEST_CASE("windows that do not fit a bootstrap's scan are refused") {
  const Tables tables = identity_tables(2, 3);
  const auto projector = reference(tables, Subsets::interleaved(2, 1));
  TableModel model(*projector);
  const Scan scan = make_scan(tables, {Buffer<float>(12, 1.0F)});
  const auto make = [&](const WindowCounts& term, ScanDraws draws = {}) {
    draws.scatter = {.terms{term}, .rows{0, 2}};
    return Bootstrap({model, scan}, {}, 0, {draws});
  };
  CHECK_THROWS_WITH(make({0, 1, Buffer<float>(12, 1.0F)}, {.first_row = 1}), ContainsSubstring("needs 1:3"));
  CHECK_THROWS_WITH(make({0, 1, Buffer<float>(12, 1.0F)}, {.stream = 65536}), ContainsSubstring("stream"));
  CHECK_THROWS_WITH(make({0, 1, Buffer<float>(13, 1.0F)}), ContainsSubstring("13 values"));
  CHECK_THROWS_WITH(make({0, 1, Buffer<float>(12, std::nanf(""))}), ContainsSubstring("finite"));
}

}  // namespace
}  // namespace osem::testing
