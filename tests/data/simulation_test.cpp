// What a simulated scan is made from: tables built from a geometry, the phantom and the noise.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <set>

#include "data/physics/line_spread.hpp"
#include "data/physics/noise.hpp"
#include "data/physics/phantom.hpp"
#include "data/physics/table_builder.hpp"
#include "tests/support/catch.hpp"

namespace osem {
namespace {

SystemGeometry random_geometry(unsigned seed) {
  std::mt19937 generator(seed);
  const auto real = [&](double low, double high) { return std::uniform_real_distribution(low, high)(generator); };
  const auto whole = [&](Index low, Index high) { return std::uniform_int_distribution(low, high)(generator); };
  SystemGeometry system{.scan{}, .bins = whole(1, 24), .grid{whole(1, 9), whole(1, 9), real(1, 12)}};
  system.scan.bin_size_mm = real(2, 5);
  system.scan.centre_bin = real(0, static_cast<double>(system.bins - 1));
  for (int view = 0; view < 5; ++view) {
    system.scan.angles_deg.push_back(real(-720, 720));
    system.scan.radius_mm.push_back(real(10, 300));
  }
  system.response = GaussianResponse{real(1.5, 4), real(0, 0.05)};
  return system;
}

/// One voxel's row of the matrix for one view.
std::span<const float> spread_of(const Tables& tables, Index view, Index voxel) {
  const Index index = view * tables.shape().voxels() + voxel;
  return tables.lsf_row(tables.u()[index]).subspan(tables.s()[index], tables.shape().bins);
}

/// The same, from many points of the Gaussian or of the voxel, each put in its bin.
std::vector<double> sampled_spread(const SystemGeometry& system, Index view, Index voxel) {
  const Grid& grid = system.grid;
  const Index iy = voxel / grid.nx;
  const double x = static_cast<double>(2 * (voxel % grid.nx) + 1 - grid.nx) / 2 * grid.voxel_size_mm;
  const double y = static_cast<double>(2 * iy + 1 - grid.ny) / 2 * grid.voxel_size_mm;
  const double sine = std::sin(radians(system.scan.angles_deg[view]));
  const double cosine = std::cos(radians(system.scan.angles_deg[view]));
  std::vector<double> spread(system.bins);
  double total = 0;
  const auto add = [&](double offset_mm, double weight) {
    const Index bin =
        std::lround((-x * cosine + y * sine + offset_mm) / *system.scan.bin_size_mm + *system.scan.centre_bin);
    total += weight;
    if (bin >= 0 && bin < system.bins) {
      spread[bin] += weight;
    }
  };
  constexpr int points = 4000;
  for (int point = 0; point < points; ++point) {
    const double even = (point + 0.5) / points - 0.5;
    if (system.response) {
      const double depth_mm = std::max(0.0, system.scan.radius_mm[view] - x * sine - y * cosine);
      const auto& response = std::get<GaussianResponse>(*system.response);
      add(6 * even * (response.sigma0_mm + response.slope * depth_mm), std::exp(-18 * even * even));
    } else {
      const double scattered = std::fmod(point * std::numbers::phi, 1.0) - 0.5;
      add((-even * cosine + scattered * sine) * grid.voxel_size_mm, 1);
    }
  }
  for (double& share : spread) {
    share /= total;
  }
  return spread;
}

TEST_CASE("built tables follow the geometry's formulas, for any grid, orbit and centre") {
  const unsigned seed = GENERATE(range(0U, 16U));
  SystemGeometry system = random_geometry(seed);
  if (seed % 2 == 0) {
    system.response.reset();
  }
  const Tables tables = build_tables(system);
  double worst = 0;
  for (Index view = 0; view < tables.shape().views; ++view) {
    for (Index voxel = 0; voxel < tables.shape().voxels(); ++voxel) {
      const std::vector<double> expected = sampled_spread(system, view, voxel);
      for (Index bin = 0; bin < system.bins; ++bin) {
        worst = std::max(worst, std::abs(spread_of(tables, view, voxel)[bin] - expected[bin]));
      }
    }
  }
  // Rounding to a phase moves a spread by up to 1/64 of a bin, which matters most where the spread is densest.
  const double width_mm =
      system.response ? 2.5 * std::get<GaussianResponse>(*system.response).sigma0_mm : system.grid.voxel_size_mm / 2;
  CAPTURE(seed);
  CHECK(worst < *system.scan.bin_size_mm / width_mm / 64 + 0.005);
}

TEST_CASE("every built row is used, is not negative and sums to 1") {
  SystemGeometry system = random_geometry(GENERATE(range(20U, 24U)));
  system.response = GENERATE(std::optional<GaussianResponse>{}, GaussianResponse{0, 0}, GaussianResponse{0, 0.03},
                             GaussianResponse{200, 0});
  const Tables tables = build_tables(system);
  CHECK(std::ssize(std::set(tables.u().begin(), tables.u().end())) == tables.shape().lsf_rows);
  CHECK_FALSE(tables.has_negative_lsf());
  for (Index row = 0; row < tables.shape().lsf_rows; ++row) {
    REQUIRE(std::accumulate(tables.lsf_row(row).begin(), tables.lsf_row(row).end(), 0.0) == Approx(1).epsilon(1e-6));
  }
}

TEST_CASE("voxels far beyond the detector add nothing, and do not lengthen the rows") {
  const Tables tables = build_tables(
      {.scan{.angles_deg{0}, .bin_size_mm = 1}, .bins = 5, .grid{1, 3, 1e8}, .response = GaussianResponse{0.1, 0}});
  CHECK(std::ranges::max(spread_of(tables, 0, 0)) == 0);
  CHECK(spread_of(tables, 0, 1)[2] == 1);
  CHECK(std::ranges::max(spread_of(tables, 0, 2)) == 0);
  CHECK(tables.shape().lsf_length <= 15);
}

TEST_CASE("a level's depth is one at which the response is within 1 % of the voxel's") {
  const GaussianResponse response{2, 0.02};
  const GaussianSpread spread(response, 4, 30, 600);
  const double depth_mm = GENERATE(30.0, 31.0, 77.7, 250.0, 600.0);
  CHECK(response.sigma0_mm + response.slope * spread.depth_mm(spread.level(0, depth_mm)) ==
        Approx(response.sigma0_mm + response.slope * depth_mm).epsilon(0.01));
}

TEST_CASE("the radius is needed only by a response that depends on depth") {
  SystemGeometry system = random_geometry(1);
  system.scan.radius_mm.clear();
  CHECK_THROWS_WITH(build_tables(system), ContainsSubstring("{radius}"));
  system.response = GaussianResponse{2, 0};
  CHECK_NOTHROW(build_tables(system));
  system.response.reset();
  CHECK_NOTHROW(build_tables(system));
}

TEST_CASE("a missing or impossible part of the geometry is refused with the flag that gives it") {
  SystemGeometry system = random_geometry(1);
  const auto refused_with = [&](const std::string& message) {
    CHECK_THROWS_WITH(build_tables(system), ContainsSubstring(message));
    system = random_geometry(1);
  };
  system.scan.angles_deg.clear();
  refused_with("{arc}");
  system.scan.angles_deg[2] = std::numeric_limits<double>::quiet_NaN();
  refused_with("/angles_deg[2]");
  system.scan.bin_size_mm.reset();
  refused_with("{bin_size}");
  system.scan.bin_size_mm = 1e-6;
  refused_with("in mm");
  system.scan.radius_mm[3] = 0;
  refused_with("/radius_mm[3] is 0");
  system.scan.radius_mm.pop_back();
  refused_with("4 values for 5 views");
  system.scan.centre_bin = 1e300;
  refused_with("{centre}");
  system.grid.voxel_size_mm = -1;
  refused_with("{voxel_size}");
  system.grid.nx = 0;
  refused_with("{size}");
  system.response = GaussianResponse{1, -0.01};
  refused_with("{psf}");
}

TEST_CASE("the phantom has activity and no mirror symmetry, at any size") {
  const ImageShape shape =
      GENERATE(ImageShape{1, 2, 2}, ImageShape{1, 32, 32}, ImageShape{2, 5, 9}, ImageShape{20, 24, 16});
  const Image phantom = make_phantom(shape);
  CHECK(std::ranges::min(phantom.values()) >= 0);
  CHECK(std::ranges::max(phantom.values()) > 0.5F);
  const auto differs_from_mirror = [&](bool flip_z, bool flip_y, bool flip_x) {
    const auto mirrored = [](bool flip, Index index, Index count) { return flip ? count - 1 - index : index; };
    for (Index index = 0; index < shape.size(); ++index) {
      if (phantom.values()[index] != phantom.at(mirrored(flip_z, index / shape.nx / shape.ny, shape.slices),
                                                mirrored(flip_y, index / shape.nx % shape.ny, shape.ny),
                                                mirrored(flip_x, index % shape.nx, shape.nx))) {
        return true;
      }
    }
    return false;
  };
  CHECK(differs_from_mirror(false, false, true));
  CHECK(differs_from_mirror(false, true, false));
  CHECK(differs_from_mirror(false, true, true));
  CHECK(differs_from_mirror(true, false, false) == (shape.slices > 1));
}

TEST_CASE("Poisson noise gives whole counts whose mean and variance are the expected value") {
  const float mean = GENERATE(0.05F, 3.0F, 2000.0F);
  constexpr int draws = 20000;
  std::vector<float> counts(draws, mean);
  add_poisson_noise(counts, 7);
  double sum = 0;
  double squares = 0;
  for (const double count : counts) {
    sum += count;
    squares += (count - mean) * (count - mean);
  }
  CHECK(std::ranges::all_of(counts, [](float count) { return count >= 0 && count == std::floor(count); }));
  CHECK(std::abs(sum / draws - mean) < 4 * std::sqrt(mean / draws));
  CHECK(std::abs(squares / draws - mean) < 4 * std::sqrt((mean + 2 * mean * mean) / draws));
}

TEST_CASE("the seed alone decides the noise") {
  const auto noisy = [](std::uint64_t seed) {
    std::vector<float> counts(100, 50);
    add_poisson_noise(counts, seed);
    return counts;
  };
  CHECK(noisy(1) == noisy(1));
  CHECK(noisy(1) != noisy(2));
}

TEST_CASE("noise takes any finite mean and refuses the rest") {
  std::vector<float> counts{0, -3, 1e30F};
  add_poisson_noise(counts, 1);
  CHECK(counts == std::vector<float>{0, 0, 1e30F});
  counts[1] = std::numeric_limits<float>::infinity();
  CHECK_THROWS_WITH(add_poisson_noise(counts, 1), ContainsSubstring("bin 1"));
}

}  // namespace
}  // namespace osem
