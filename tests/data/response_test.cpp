// Collimators, measured responses and the axial response, as they come out in built tables.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/physics/collimator.hpp"
#include "data/physics/distribution.hpp"
#include "data/physics/materials.hpp"
#include "data/physics/table_builder.hpp"
#include "tests/support/catch.hpp"

namespace osem {
namespace {

constexpr Index bins = 201;
constexpr double bin_mm = 0.5;
constexpr double row_mm = 0.8;

/// One voxel, which faces the middle bin from this depth. Farther views set the depth levels and the taps.
Tables tables_at(const Response& response, double depth_mm) {
  return build_tables(
      {.scan{.angles_deg{0, 0, 0}, .radius_mm{depth_mm, 1, 500}, .bin_size_mm = bin_mm, .slice_size_mm = row_mm},
       .bins = bins,
       .grid{1, 1, bin_mm},
       .response = response,
       .axial = true});
}

std::span<const float> in_plane(const Tables& tables) {
  return tables.lsf_row(tables.u()[0]).subspan(tables.s()[0], bins);
}

std::span<const float> axial(const Tables& tables) {
  return tables.lsf_axial().subspan(tables.u()[0] * tables.shape().axial_taps, tables.shape().axial_taps);
}

/// The largest difference from a Gaussian that is cut at 3 sigma, as a share of its peak.
double error_from_gaussian(std::span<const float> values, double step_mm, double sigma_mm) {
  const auto integral = [&](double steps) {
    return std::erf(std::clamp(steps * step_mm / sigma_mm, -3.0, 3.0) / std::sqrt(2)) / std::erf(3 / std::sqrt(2)) / 2;
  };
  double worst = 0;
  for (Index index = 0; index < std::ssize(values); ++index) {
    const double tap = static_cast<double>(2 * index + 1 - std::ssize(values)) / 2;
    worst = std::max(worst, std::abs(values[index] - (integral(tap + 0.5) - integral(tap - 0.5))));
  }
  return worst / (2 * integral(0.5));
}

Profile gaussian_profile(double distance_mm, double sigma_mm, double centre_mm = 0) {
  Profile profile{distance_mm};
  for (int step = -300; step <= 300; ++step) {
    profile.positions_mm.push_back(step * 0.2);
    profile.values.push_back(distance_mm * std::exp(-std::pow((step * 0.2 - centre_mm) / sigma_mm, 2) / 2));
  }
  return profile;
}

TEST_CASE("a collimator's FWHM at 100 mm is within 3 % of Geant4's, where few photons cross its septa") {
  const auto fwhm_mm = [](const char* name, double kev) {
    return collimator_response(find_collimator(name).value(), kev).fwhm_mm(100);
  };
  CHECK(fwhm_mm("siemens-lehr", 140.5) == Approx(7.2).epsilon(0.03));
  CHECK(fwhm_mm("siemens-melp", 208.4) == Approx(12.1).epsilon(0.03));
  CHECK(fwhm_mm("GE_MEGP", 208.4) == Approx(9.7).epsilon(0.03));
  CHECK_FALSE(find_collimator("ge"));
}

TEST_CASE("a crystal's FWHM at 140 keV falls with the root of the energy") {
  CHECK(collimator_response({4, 2, 60}, 560, 5).intrinsic_fwhm_mm == Approx(2.5));
}

TEST_CASE("lead's mu jumps at its K edge, and impossible collimators are refused") {
  CHECK(mu_per_cm(Material::lead, 88.1) / mu_per_cm(Material::lead, 87.9) == Approx(4).epsilon(0.01));
  CHECK(mu_per_cm(Material::lead, 200) == Approx(11.33).epsilon(0.001));
  CHECK_THROWS_WITH(collimator_response({1.5, 0.2, 35}, 0.14), ContainsSubstring("0.14 keV"));
  CHECK_THROWS_WITH(collimator_response({35, 0.2, 1.5}, 140), ContainsSubstring("longer than they are wide"));
  CHECK_THROWS_WITH(collimator_response({1.5, 0.2, 35}, 140, -1), ContainsSubstring("intrinsic"));
}

TEST_CASE("a preset is suggested only where the file shows which one fits") {
  const auto suggest = [](const char* maker, const char* model, const char* name, std::optional<double> kev = {}) {
    return suggest_collimator({.manufacturer = maker, .model = model, .collimator_name = name}, kev).value_or("none");
  };
  CHECK(suggest("GE MEDICAL SYSTEMS", "Tandem_Discovery_670_Pro", "MEGP", 113) == "ge-megp");
  CHECK(suggest("GE Healthcare", "Tandem_870_DR", "MEGP") == "ge-megp");
  CHECK(suggest("SIEMENS NM", "Encore2", "ME") == "siemens-melp");
  CHECK(suggest("SIEMENS NM", "", "", 364) == "siemens-he");
  CHECK(suggest("", "Symbia", "LEHR") == "siemens-lehr");
  CHECK(suggest("", "", "LEHR") == "ge-lehr");
  CHECK(suggest("", "", "", 140) == "none");
  CHECK(suggest("GE MEDICAL SYSTEMS", "", "XYZ", 140) == "none");
  CHECK(suggest("Toshiba", "", "LEHR", 140) == "none");
  CHECK(suggest_collimator({.holes = Holes{2.94, 1.14, 40.64}}, {}) == "siemens-melp");
}

TEST_CASE("a collimator's response follows the quadrature sum at every depth, along bins and rows") {
  const double depth_mm = GENERATE(1.0, 20.0, 100.0, 333.0, 500.0);
  const Tables tables = tables_at(CollimatorResponse{1.5, 34, 3.8}, depth_mm);
  const double sigma_mm = std::hypot(1.5 * (34 + depth_mm) / 34, 3.8) / 2.35482;
  CHECK(error_from_gaussian(in_plane(tables), bin_mm, sigma_mm) < 0.015);
  CHECK(error_from_gaussian(axial(tables), row_mm, sigma_mm) < 0.015);
}

TEST_CASE("an axial row sums to 1, and is 0 beyond its own 3 sigma") {
  const Tables tables = tables_at(GaussianResponse{1, 0.02}, 1);
  CHECK(tables.shape().axial_taps >= 83);
  CHECK(std::accumulate(axial(tables).begin(), axial(tables).end(), 0.0) == Approx(1).epsilon(1e-6));
  CHECK(std::ranges::count_if(axial(tables), [](float value) { return value != 0; }) == 9);
  CHECK_FALSE(tables_at(GaussianResponse{0.1, 0}, 1).couples_slices());
}

TEST_CASE("the axial response needs a slice size, and one that is in mm") {
  SystemGeometry system{.scan{.angles_deg{0}, .bin_size_mm = 4},
                        .bins = 4,
                        .grid{4, 4, 4},
                        .response = GaussianResponse{3, 0},
                        .axial = true};
  CHECK_THROWS_WITH(build_tables(system), ContainsSubstring("slice_size_mm"));
  system.scan.slice_size_mm = 0.004;
  CHECK_THROWS_WITH(build_tables(system), ContainsSubstring("in mm"));
}

TEST_CASE("measured Gaussians give the Gaussian of each depth, between their distances and beyond them") {
  const MeasuredResponse response{{gaussian_profile(50, 2.5), gaussian_profile(100, 3.5), gaussian_profile(300, 7.5)}};
  const double depth_mm = GENERATE(1.0, 50.0, 80.0, 200.0, 300.0, 480.0);
  const Tables tables = tables_at(response, depth_mm);
  CHECK(error_from_gaussian(in_plane(tables), bin_mm, 1.5 + 0.02 * depth_mm) < 0.015);
  CHECK(error_from_gaussian(axial(tables), row_mm, 1.5 + 0.02 * depth_mm) < 0.015);
  CHECK_FALSE(tables.has_negative_lsf());
}

TEST_CASE("halfway between two peaks there is one peak") {
  const Distribution halfway =
      Distribution(gaussian_profile(1, 1, -5)).moved_towards(Distribution(gaussian_profile(1, 1, 5)), 0.5);
  CHECK(halfway.share_below(1) - halfway.share_below(-1) == Approx(0.683).margin(0.003));
}

TEST_CASE("a lopsided profile keeps its side along the bins, and is even along the rows") {
  const Tables tables = tables_at(MeasuredResponse{{{100, {-1, -0.5, 0, 0.5, 1, 1.5}, {0, 1, 5, 2, 0, 2}}}}, 30);
  CHECK(in_plane(tables)[bins / 2 - 1] == Approx(0.1).margin(0.002));
  CHECK(in_plane(tables)[bins / 2 + 2] == 0);
  CHECK(in_plane(tables)[bins / 2 + 3] == Approx(0.2).margin(0.002));
  CHECK(std::equal(axial(tables).begin(), axial(tables).end(), axial(tables).rbegin()));
}

}  // namespace
}  // namespace osem
