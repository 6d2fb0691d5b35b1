// What a scanner's file needs before it is reconstructed: windows, scatter, active rows and decay.
#include <algorithm>
#include <cmath>
#include <map>

#include "data/physics/decay.hpp"
#include "data/physics/noise.hpp"
#include "data/physics/nuclides.hpp"
#include "data/physics/scatter.hpp"
#include "data/physics/smoothing.hpp"
#include "recon/checks/active_rows.hpp"
#include "tests/support/catch.hpp"

namespace osem {
namespace {

/// As a GE camera stores them.
std::vector<EnergyWindow> lutetium_windows() {
  return {{"Lu177_EM", {{101.7, 124.3}}}, {"Lu177_EM", {{187.2, 228.8}}}, {"sc4_SC", {{229.63, 251.16}}},
          {"sc3_SC", {{166.89, 186.31}}}, {"sc2_SC", {{124.32, 134.68}}}, {"96.0_SC", {{91.2, 100.8}}}};
}

void check_terms(const std::vector<ScatterTerm>& terms, const std::map<Index, double>& weights) {
  REQUIRE(terms.size() == weights.size());
  for (const ScatterTerm& term : terms) {
    CHECK(term.weight == Approx(weights.at(term.window)));
  }
}

TEST_CASE("windows of one name are told apart by energy") {
  std::vector<EnergyWindow> windows = lutetium_windows();
  CHECK(find_window(windows, 208) == 1);
  CHECK(find_window(windows, 113) == 0);
  CHECK_THROWS_WITH(find_window(windows, 140), ContainsSubstring("2: 187.2-228.8 keV"));
  windows.push_back(windows[1]);
  CHECK_THROWS_WITH(find_window(windows, 208), ContainsSubstring("several"));
}

TEST_CASE("TEW and DEW weigh the windows beside the peak, in whatever order they are stored") {
  const std::vector<EnergyWindow> windows = lutetium_windows();
  const std::map<Index, double> tew{{3, 41.6 / 19.42 / 2}, {2, 41.6 / 21.53 / 2}};
  check_terms(find_scatter_terms(windows, 1, ScatterMethod::tew), tew);
  check_terms(named_scatter_terms(windows, 1, ScatterMethod::tew, std::vector<Index>{3, 2}), tew);
  check_terms(find_scatter_terms(windows, 0, ScatterMethod::tew), {{5, 22.6 / 9.6 / 2}, {4, 22.6 / 10.36 / 2}});
  check_terms(find_scatter_terms(windows, 1, ScatterMethod::dew, 0.4), {{3, 0.4 * 41.6 / 19.42}});

  std::vector<float> estimate{1, 0};
  add_scatter(estimate, {3, 0.5}, std::vector<float>{4, 6});
  CHECK(estimate == std::vector<float>{3, 3});
}

TEST_CASE("each range of a two-peak window gets the scatter windows beside it") {
  const std::vector<EnergyWindow> windows{{"", {{158, 184}, {227, 263}}}, {"", {{207, 227}}}, {"", {{145, 158}}}};
  check_terms(find_scatter_terms(windows, 0, ScatterMethod::dew), {{2, 0.5 * 26 / 13}, {1, 0.5 * 36 / 20}});
}

TEST_CASE("missing or unfit scatter windows are refused with the remedy") {
  const std::vector<EnergyWindow> windows{{"", {{126, 154}}}, {"", {{114, 126}}}, {"", {{187, 229}}}, {}};
  const auto named = [&](std::vector<Index> indices) {
    return named_scatter_terms(windows, 0, ScatterMethod::tew, indices);
  };
  CHECK_THROWS_WITH(find_scatter_terms(windows, 0, ScatterMethod::tew), ContainsSubstring("{scatter} dew"));
  CHECK_THROWS_WITH(find_scatter_terms(windows, 2, ScatterMethod::dew), ContainsSubstring("just below 187-229"));
  CHECK_THROWS_WITH(named({1}), ContainsSubstring("takes two"));
  CHECK_THROWS_WITH(named({1, 0}), ContainsSubstring("photopeak"));
  CHECK_THROWS_WITH(named({1, 3}), ContainsSubstring("window 4 has no energies"));
  CHECK_THROWS_WITH(named({1, 4}), ContainsSubstring("no window 5"));
}

TEST_CASE("smoothing has its FWHM in mm, stays within a view and ignores dead rows") {
  const ScanShape shape{21, 2, 31};
  std::vector<float> values(shape.size());
  const auto at = [&](Index row, Index view, Index bin) -> float& { return values[(row * 2 + view) * 31 + bin]; };
  for (Index index = 0; index < shape.slices * shape.bins; ++index) {
    at(index / 31, 1, index % 31) = index / 31 < 2 ? 1000 : 3;
  }
  at(10, 0, 15) = 1;
  const ViewSmoothing smoothing(shape, {2, 20}, {.bin_size_mm = 2, .slice_size_mm = 4}, 8);
  REQUIRE(smoothing.rows_read({0, 21}) == Range{2, 20});
  const ScanShape live{18, 2, 31};
  smoothing.apply(live, std::span(&at(2, 0, 0), live.size()));
  CHECK(at(10, 0, 17) == Approx(at(10, 0, 15) / 2));
  CHECK(at(11, 0, 15) == Approx(at(10, 0, 15) / 2));
  CHECK(at(2, 1, 0) == Approx(3));
  CHECK(at(10, 1, 15) == Approx(3));
}

/// A cylinder of this radius in bins, over a background, whose rows are weighted by `exposure`.
template <class Exposure>
Range active_rows_of(double radius, double background, bool noisy, Exposure exposure) {
  const ScanShape shape{64, 20, 64};
  std::vector<float> counts(shape.size());
  for (Index index = 0; index < shape.size(); ++index) {
    const double chord =
        std::sqrt(std::max(0.0, radius * radius - std::pow(static_cast<double>(index % 64) - 31.5, 2)));
    const Index row = index / (shape.views * shape.bins);
    counts[index] = static_cast<float>((chord + background) * exposure(static_cast<double>(row)));
  }
  if (noisy) {
    add_poisson_noise(counts, 1);
  }
  return find_active_rows(shape, counts);
}

auto blurred_box(double begin, double end, double sigma) {
  return [=](double row) {
    return (std::erf((row + 0.5 - begin) / sigma / std::sqrt(2)) - std::erf((row + 0.5 - end) / sigma / std::sqrt(2))) /
           2;
  };
}

TEST_CASE("rows off the crystal and partly on it are found") {
  const auto with_strays = [](double row) {
    return row < 8 || row > 53 ? 0.002 : (row == 53 ? 0.1 : (row == 52 ? 0.5 : 1));
  };
  const bool noisy = GENERATE(false, true);
  CHECK(active_rows_of(15, 0, noisy, with_strays) == Range{8, 52});
  CHECK(active_rows_of(15, 0, noisy, blurred_box(10, 99, 0.01)) == Range{10, 64});
  CHECK(active_rows_of(15, 1, true, blurred_box(10, 54, 0.9)) == Range{11, 53});
}

TEST_CASE("an object that ends within the field loses no row") {
  const bool noisy = GENERATE(false, true);
  CHECK(active_rows_of(20, 0, noisy, blurred_box(12, 50, GENERATE(0.9, 1.3, 3.0))) == Range{0, 64});
  CHECK(active_rows_of(2, 0, noisy, blurred_box(9, 10, 0.3)) == Range{0, 64});
  CHECK(active_rows_of(0, 0, noisy, blurred_box(0, 64, 1)) == Range{0, 64});
  const auto ball = [](double row) { return std::max(0.0, 1 - std::pow((row - 31.5) / 20, 2)); };
  CHECK(active_rows_of(20, 0, noisy, ball) == Range{0, 64});
  CHECK(active_rows_of(31, 0, false, blurred_box(12.5, 50.5, 0.01)) == Range{0, 64});
}

TEST_CASE("a nuclide is found in any usual spelling, and in no other") {
  const auto name = [](const char* spelling) { return find_nuclide(spelling).value_or(Nuclide{"none"}).name; };
  for (const char* spelling : {"Tc-99m", "99mTc", "^99m^Technetium", "TC99M_EM", "Tc 99m MIBI"}) {
    CHECK(name(spelling) == "Tc-99m");
  }
  CHECK(name("Lu177_EM") == "Lu-177");
  CHECK(name("131I") == "I-131");
  CHECK(name("sc4_SC") == "none");
  CHECK(name("Tc99m + I123") == "none");
  for (const std::string own : {"Tc-99m", "I-123", "I-125", "I-131", "In-111", "Lu-177", "Ac-225", "F-18"}) {
    CHECK(name(own.c_str()) == own);
  }
}

TEST_CASE("activity halves in a half-life, and is averaged over a view") {
  CHECK(decay_factor(100, 200) == Approx(0.25));
  CHECK(decay_factor(100, -100, 100) == Approx(1 / std::log(2)));
  CHECK_THROWS_WITH(decay_factor(100, 1e6), ContainsSubstring("check the date"));
}

}  // namespace
}  // namespace osem
