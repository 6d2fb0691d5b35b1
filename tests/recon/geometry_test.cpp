// Projections and reconstructions from built tables, against answers that owe nothing to the projector.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "data/compare.hpp"
#include "data/physics/phantom.hpp"
#include "recon/checks/active_rows.hpp"
#include "tests/support/camera.hpp"
#include "tests/support/catch.hpp"

namespace osem {
namespace {

constexpr Index views = 60;
constexpr Index bins = 64;

/// A voxel's centre along one side of the grid, in voxels from the axis.
double from_axis(Index voxel, Index count) { return static_cast<double>(2 * voxel + 1 - count) / 2; }

/// Sets the voxels within `radius` of (x, y), in every slice. Lengths are in voxels from the axis.
void fill_disc(Image& image, double x, double y, double radius, float value) {
  const ImageShape& shape = image.shape();
  for (Index index = 0; index < shape.size(); ++index) {
    if (std::hypot(from_axis(index % shape.nx, shape.nx) - x, from_axis(index / shape.nx % shape.ny, shape.ny) - y) <
        radius) {
      image.values()[index] = value;
    }
  }
}

double mean_in_disc(const Image& image, Index slice, double x, double y, double radius) {
  Image mask({1, image.shape().ny, image.shape().nx}, 0);
  fill_disc(mask, x, y, radius, 1);
  const std::span<const float> values = image.values({slice, slice + 1});
  return std::inner_product(values.begin(), values.end(), mask.values().begin(), 0.0) /
         static_cast<double>(std::ranges::count(mask.values(), 1.0F));
}

/// The model's formulas for one slice, with no tables, and attenuation from a march of `step` voxels at a time.
Buffer<float> project_directly(const SystemGeometry& system, const Image& image, const Image& mu_per_cm, double step) {
  const auto response = std::get<GaussianResponse>(system.response.value());
  const auto [ny, nx, size_mm] = system.grid;
  const double bin_mm = system.scan.bin_size_mm.value();
  const std::span<const float> mu = mu_per_cm.values();
  Buffer<float> counts(system.scan.angles_deg.size() * system.bins, 0.0F);
  for (Index view = 0; view < std::ssize(system.scan.angles_deg); ++view) {
    const double sine = std::sin(radians(system.scan.angles_deg[view]));
    const double cosine = std::cos(radians(system.scan.angles_deg[view]));
    for (Index voxel = 0; voxel < ny * nx; ++voxel) {
      if (image.values()[voxel] == 0) {
        continue;
      }
      const double x = from_axis(voxel % nx, nx);
      const double y = from_axis(voxel / nx, ny);
      const double depth_mm = std::max(0.0, system.scan.radius_mm[view] - (x * sine + y * cosine) * size_mm);
      double integral = 0;
      for (double along = step / 2; along * size_mm < depth_mm; along += step) {
        const double column = x + along * sine + static_cast<double>(nx) / 2;
        const double row = y + along * cosine + static_cast<double>(ny) / 2;
        if (column < 0 || row < 0 || static_cast<Index>(column) >= nx || static_cast<Index>(row) >= ny) {
          break;
        }
        integral += mu[static_cast<Index>(row) * nx + static_cast<Index>(column)] * step * size_mm / 10;
      }
      const double centre =
          (-x * cosine + y * sine) * size_mm / bin_mm + system.scan.centre_bin.value_or(-from_axis(0, system.bins));
      const auto below = [&](double edge) {
        const double sigmas =
            std::clamp((edge - centre) * bin_mm / (response.sigma0_mm + response.slope * depth_mm), -3.0, 3.0);
        return std::erf(sigmas / std::sqrt(2)) / std::erf(3 / std::sqrt(2)) / 2;
      };
      const double seen = image.values()[voxel] * std::exp(-integral);
      for (int bin = 0; bin < system.bins; ++bin) {
        counts[view * system.bins + bin] += static_cast<float>(seen * (below(bin + 0.5) - below(bin - 0.5)));
      }
    }
  }
  return counts;
}

TEST_CASE("a voxel's attenuation is that of a fine march to the detector, even where the detector cuts the grid") {
  SystemGeometry system = circular_orbit(12, 41, GaussianResponse{2, 0});
  system.grid = {9, 14, 7};
  system.scan.angles_deg = {0, 90, 180, 270, 45, 135, 0.01, 17, 111, 203.3, -48, 700};
  system.scan.radius_mm = {20, 30, 25, 200, 33, 200, 200, 18, 41, 200, 27, 200};
  Image mu({1, 9, 14}, 0);
  std::mt19937 generator(1);
  std::ranges::generate(mu.values(), [&] { return std::uniform_real_distribution(0.0F, 0.5F)(generator); });
  const Camera camera(system, 1, mu);
  double worst = 0;
  for (Index voxel = 0; voxel < mu.shape().size(); ++voxel) {
    Image point(mu.shape(), 0);
    point.values()[voxel] = 1;
    const Buffer<float> got = camera.project(point);
    const Buffer<float> want = project_directly(system, point, mu, 5e-4);
    for (Index view = 0; view < 12; ++view) {
      const auto total = [&](const Buffer<float>& counts) {
        return std::accumulate(counts.begin() + view * 41, counts.begin() + (view + 1) * 41, 0.0);
      };
      worst = std::max(worst, std::abs(total(got) / total(want) - 1));
    }
  }
  CHECK(worst < 5e-4);
}

TEST_CASE("on a non-circular orbit with an offset centre, attenuated projections follow the formulas") {
  SystemGeometry system = circular_orbit(views, bins, low_energy_response);
  system.scan.centre_bin = 30.8;
  for (Index view = 0; view < views; ++view) {
    double& angle_deg = system.scan.angles_deg[view];
    angle_deg = 40 - 0.75 * angle_deg;
    system.scan.radius_mm[view] = 190 - 50 * std::cos(2 * radians(angle_deg));
  }
  const Image phantom = make_phantom({1, bins, bins});
  Image mu(phantom.shape(), 0);
  fill_disc(mu, 0, 0, 28, 0.15F);
  fill_disc(mu, -10, 6, 7, 0.04F);
  CHECK(worst_slice_error(Camera(system, 1, mu).project(phantom), project_directly(system, phantom, mu, 0.02), 1) <
        0.005);
}

TEST_CASE("a uniform disc with a dense insert on one side comes out flat") {
  const SystemGeometry system = circular_orbit(views, 32, low_energy_response);
  Image disc({1, 32, 32}, 0);
  Image mu = disc;
  fill_disc(disc, 0, 0, 14, 1);
  fill_disc(mu, 0, 0, 14, 0.15F);
  fill_disc(mu, 6, 5, 4, 0.5F);
  const Image image = Camera(system, 1, mu).reconstruct({project_directly(system, disc, mu, 0.05)});
  for (const double x : {-6, 6}) {
    for (const double y : {-5, 5}) {
      CHECK(mean_in_disc(image, 0, x, y, 3) == Approx(1).margin(0.05));
    }
  }
}

TEST_CASE("a cylinder longer than the active rows has no hot band at their ends") {
  const ScanShape shape{32, 24, 24};
  const Range crystal{6, 26};
  SystemGeometry system = circular_orbit(shape.views, shape.bins, low_energy_response);
  Image disc({1, shape.bins, shape.bins}, 0);
  fill_disc(disc, 0, 0, 7, 10);
  // An endless cylinder looks the same in every row, with or without an axial response.
  const Buffer<float> row_counts = project_directly(system, disc, Image(disc.shape(), 0), 1);
  const Index row_size = std::ssize(row_counts);
  Buffer<float> counts(shape.size());
  for (Index index = 0; index < shape.size(); ++index) {
    const Index row = index / row_size;
    const float exposure = row >= crystal.begin && row < crystal.end ? 1 : (row == crystal.end ? 0.4F : 0);
    counts[index] = exposure * row_counts[index % row_size] + 0.01F;
  }
  const Range active = find_active_rows(shape, counts);
  REQUIRE(active == crystal);
  Buffer<float> live(shape.size(), 0.0F);
  std::fill_n(&live[active.begin * row_size], active.size() * row_size, 1.0F);

  system.axial = true;
  const Camera camera(system, shape.slices);
  const Image image = camera.reconstruct({.counts = counts, .slice_normalization = live});
  const Image with_every_row = camera.reconstruct({counts});
  const double middle = mean_in_disc(image, 16, 0, 0, 4);
  double hottest_with_every_row = 0;
  for (Index slice = active.begin; slice < active.end; ++slice) {
    CHECK(mean_in_disc(image, slice, 0, 0, 4) == Approx(middle).epsilon(0.02));
    hottest_with_every_row = std::max(hottest_with_every_row, mean_in_disc(with_every_row, slice, 0, 0, 4));
  }
  CHECK(middle == Approx(10).epsilon(0.1));
  CHECK(hottest_with_every_row > 1.3 * middle);
}

TEST_CASE("a uniform disc as wide as the detector has no hot rim") {
  // Each bin's counts are the disc's area within its strip, so they owe nothing to the projector.
  constexpr double radius = bins / 2.0;
  const auto area_up_to = [&](Index edge) {
    const double sine = static_cast<double>(edge) / radius - 1;
    return radius * radius * (std::asin(sine) + sine * std::sqrt(1 - sine * sine));
  };
  Buffer<float> counts(views * bins);
  for (Index index = 0; index < views * bins; ++index) {
    counts[index] = static_cast<float>(area_up_to(index % bins + 1) - area_up_to(index % bins));
  }
  const Image image = Camera(circular_orbit(views, bins, std::nullopt), 1).reconstruct({counts});

  double worst_inside = 0;
  double highest_outside = 0;
  for (Index y = 0; y < bins; ++y) {
    for (Index x = 0; x < bins; ++x) {
      const double distance = std::hypot(2 * x + 1 - bins, 2 * y + 1 - bins) / 2;
      if (distance < radius - 3) {
        worst_inside = std::max(worst_inside, std::abs(image.at(0, y, x) - 1.0));
      } else if (distance > radius + 3) {
        highest_outside = std::max<double>(highest_outside, image.at(0, y, x));
      }
    }
  }
  CHECK(std::ranges::max(image.values()) < 1.1F);
  CHECK(worst_inside < 0.1);
  // Few views see the corners, so they are still on their way to 0 after the default 4 iterations.
  CHECK(highest_outside < 0.5);
}

}  // namespace
}  // namespace osem
