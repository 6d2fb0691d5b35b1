#include "data/physics/ct.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "data/physics/materials.hpp"
#include "data/support/error.hpp"
#include "data/support/parallel.hpp"

namespace osem {
namespace {

struct Beam {
  double tube_kvp;
  double effective_kev;
};

/// With these, the formula is within 0.3 % of PyTomography's measured slopes.
constexpr std::array<Beam, 6> beams{{{80, 62}, {100, 73}, {110, 74}, {120, 78}, {130, 82}, {140, 85}}};

/// Linear between the beams, and beyond them.
double effective_kev(double tube_kvp) {
  constexpr double lowest_kvp = 20;
  constexpr double highest_kvp = 200;
  if (!(tube_kvp >= lowest_kvp && tube_kvp <= highest_kvp)) {
    throw InputError("its tube voltage is ", tube_kvp, " kVp, but CT numbers are known from ", lowest_kvp, " to ",
                     highest_kvp, " kVp: give a map in 1/cm with {mu}");
  }
  const auto high = std::ranges::lower_bound(beams.begin() + 1, beams.end() - 1, tube_kvp, {}, &Beam::tube_kvp);
  const auto low = std::prev(high);
  return std::lerp(low->effective_kev, high->effective_kev,
                   (tube_kvp - low->tube_kvp) / (high->tube_kvp - low->tube_kvp));
}

/// About 100,000 of the values at most, from all over the image, in rising order.
std::vector<float> sorted_sample(const Image& image) {
  const std::span<const float> values = image.values();
  Index stride = divide_up(std::ssize(values), Index{100'000});
  while (std::gcd(stride, image.shape().ny * image.shape().nx) > 1) {
    ++stride;
  }
  std::vector<float> sample;
  for (Index index = 0; index < std::ssize(values); index += stride) {
    sample.push_back(values[index]);
  }
  std::ranges::sort(sample);
  return sample;
}

std::span<const float> above(std::span<const float> sorted, double value) {
  return {std::ranges::upper_bound(sorted, value), sorted.end()};
}

/// The median of the values that are denser than lung: above half of the one that splits all the matter in two.
double typical_of(std::span<const float> sorted, double vacuum) {
  const std::span<const float> matter = above(sorted, vacuum);
  std::vector<double> sums;
  for (const float value : matter) {
    sums.push_back((sums.empty() ? 0 : sums.back()) + value - vacuum);
  }
  if (sums.empty()) {
    return vacuum;
  }
  const double middle = matter[std::ranges::lower_bound(sums, sums.back() / 2) - sums.begin()];
  const std::span<const float> dense = above(matter, std::midpoint(vacuum, middle));
  return dense[dense.size() / 2];
}

bool is_near(double value, double other, double tolerance) { return std::abs(value / other - 1) < tolerance; }

/// For a map whose body has `ratio` times water's mu.
std::string likely_cause(double ratio, double typical, std::optional<double> voxel_size_mm) {
  if (ratio > 500) {
    return "it seems to hold Hounsfield units (HU) or scaled integers: give a CT with {ct}, or scale the map";
  }
  if (ratio > 40) {
    return "it seems to be in 1/m, so divide it by 100";
  }
  if (voxel_size_mm && is_near(ratio, *voxel_size_mm / 10, 0.08)) {
    return text("it seems to be per pixel, so divide it by ", *voxel_size_mm / 10);
  }
  if (is_near(ratio, 0.1, 0.45)) {
    return "it seems to be in 1/mm, so multiply it by 10";
  }
  return is_near(typical, mu_per_cm(Material::water, 511), 0.07)
             ? "it seems to be for 511 keV, so give a map for the scan's energy"
             : "give a map in 1/cm for the scan's energy";
}

}  // namespace

Image hounsfield_to_mu(Image hounsfield, double kev, double tube_kvp) {
  const auto bone_excess = [](double at_kev) {
    return mu_per_cm(Material::bone, at_kev) - mu_per_cm(Material::water, at_kev);
  };
  const double ct_kev = effective_kev(tube_kvp);
  const auto soft_slope = static_cast<float>(mu_per_cm(Material::water, kev) / 1000);
  const auto bone_slope =
      static_cast<float>(mu_per_cm(Material::water, ct_kev) / 1000 * bone_excess(kev) / bone_excess(ct_kev));
  // A comparison would become a branch, which noise about 0 HU defeats.
  const auto above_zero = [](float value) { return value / 2 + std::abs(value) / 2; };
  parallel_for(hounsfield.shape().slices, [=, &hounsfield](Index slice) {
    for (float& value : hounsfield.values({slice, slice + 1})) {
      const float bone = above_zero(value);
      value = soft_slope * above_zero(value - bone + 1000) + bone_slope * bone;
    }
  });
  return hounsfield;
}

double typical_mu(const Image& mu) { return typical_of(sorted_sample(mu), 0); }

std::optional<double> round_field(const Image& hounsfield) {
  constexpr float padding_hu = -1400;
  const auto [slices, ny, nx] = hounsfield.shape();
  double radius = nx == ny ? static_cast<double>(nx) / 2 : INFINITY;
  double filled = 0;
  for (const float value : hounsfield.values({slices / 2, slices / 2 + 1})) {
    filled += value > padding_hu ? 1 : 0;
  }
  if (hounsfield.at(slices / 2, 0, 0) <= padding_hu) {
    radius = std::min(radius, std::sqrt(filled / std::numbers::pi));
  }
  return std::isfinite(radius) ? std::optional(radius) : std::nullopt;
}

Finding check_ct_units(const Image& hounsfield) {
  constexpr double below_air = -1200;
  constexpr double above_air = -880;
  const std::vector<float> sample = sorted_sample(hounsfield);
  // Outside its round field, a CT may hold one value that is far below air's.
  const bool padded = sample.front() < below_air;
  const std::span<const float> field = padded ? above(sample, sample.front()) : sample;
  const double air = field.empty() ? sample.front() : field[field.size() / 200];
  const double body = typical_of(sample, -1000);
  const bool is_watery = std::abs(body) < 250;
  const bool is_far_below = field.empty() || field[field.size() / 10] < below_air;
  const bool is_masked = padded && is_watery;
  if (is_far_below || (air > above_air && !is_masked) || (padded && sample.back() < above_air)) {
    return refusal(Check::ct_units, "its values run from ", sample.front(), " to ", sample.back(),
                   ", but in a CT air is -1000 HU and water 0: restore its rescale slope and intercept, or give a mu ",
                   "map with {mu}");
  }
  if (is_watery || body < above_air) {
    return passed(Check::ct_units, "most of the body is near ", std::lround(body), " HU");
  }
  constexpr double above_bone = 2000;
  return {Check::ct_units, body > above_bone ? Verdict::refusal : Verdict::warning,
          text("most of the body is near ", std::lround(body),
               " HU, where soft tissue is near 0: check its rescale slope and intercept")};
}

Finding check_mu_units(const Image& mu, std::optional<double> kev, std::optional<double> voxel_size_mm) {
  const std::vector<float> sample = sorted_sample(mu);
  if (constexpr float below_noise = -3; sample.front() < below_noise) {
    throw InputError("the values run from ", sample.front(), " to ", sample.back(),
                     ", so they seem to be Hounsfield units (HU), not mu in 1/cm: give a CT with {ct}");
  }
  const double typical = typical_of(sample, 0);
  const double least_water = mu_per_cm(Material::water, kev.value_or(511));
  const double most_water = mu_per_cm(Material::water, kev.value_or(27));
  const auto outside = [&](double low, double high) {
    return typical > 0 && (typical < low * least_water || typical > high * most_water);
  };
  const std::string figures =
      text(fmt::format("the body's mu is {:.3g} in 1/cm, and water's is {:.3g}", typical, least_water),
           kev ? text(" at ", std::lround(*kev), " keV") : fmt::format(" to {:.3g}", most_water));
  // From fat to muscle, with some room.
  if (!outside(0.86, 1.12)) {
    return passed(Check::mu_units, figures);
  }
  // Broad-beam values and plastics are a little further off. A ratio that is the voxel's size in cm is no chance.
  const double ratio = typical / mu_per_cm(Material::water, kev.value_or(140));
  const bool per_pixel = kev && voxel_size_mm && is_near(ratio, *voxel_size_mm / 10, 0.02);
  return {Check::mu_units, outside(0.76, 1.3) || per_pixel ? Verdict::refusal : Verdict::warning,
          text(figures, ": ", likely_cause(ratio, typical, voxel_size_mm))};
}

}  // namespace osem
