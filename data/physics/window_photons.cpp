#include "data/physics/window_photons.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>

#include "data/physics/energy_windows.hpp"
#include "data/physics/materials.hpp"
#include "data/physics/response.hpp"

namespace osem {
namespace {

/// Photons a decay whose energy is within the window.
double yield_within(const EnergyWindow& window, const Tracer& tracer) {
  double yield = 0;
  const Nuclide nuclide = find_nuclide(tracer.nuclide).value_or(Nuclide{});
  for (const PhotonLine& line : nuclide.lines) {
    yield += holds(window, line.kev) ? line.yield : 0;
  }
  return yield;
}

/// Y-90, or a nuclide that osem does not list: any window may be its own.
bool has_unknown_photons(const Tracer& tracer) {
  const std::optional<Nuclide> nuclide = find_nuclide(tracer.nuclide);
  const bool has_mass_number = tracer.nuclide.find_first_of("123456789") != std::string::npos;
  return nuclide ? nuclide->lines.empty() : has_mass_number;
}

Tracer completed(Tracer tracer) {
  if (const std::optional<Nuclide> nuclide = find_nuclide(tracer.nuclide)) {
    tracer.nuclide = nuclide->name;
    tracer.half_life_s = nuclide->half_life_s;
  }
  return tracer;
}

/// The listed tracer that sends most photons into the window, or failing that the only one that might.
std::optional<Tracer> brightest_tracer(const EnergyWindow& window, const std::vector<Tracer>& listed) {
  // Weaker lines, such as those far above I-123's photopeak, are not what a window is set for.
  constexpr double least_yield = 0.02;
  const auto yield = [&](const Tracer& tracer) { return yield_within(window, tracer); };
  if (const auto best = std::ranges::max_element(listed, {}, yield);
      best != listed.end() && yield(*best) >= least_yield) {
    return *best;
  }
  if (std::ranges::count_if(listed, has_unknown_photons) == 1) {
    return *std::ranges::find_if(listed, has_unknown_photons);
  }
  return std::nullopt;
}

/// The share of a line's peak that is within the window, at NaI's resolution of 9.9 % at 140 keV.
double share_within(const EnergyWindow& window, double kev) {
  const double scale_kev = std::numbers::sqrt2 * 0.099 * std::sqrt(140 * kev) / fwhm_per_sigma;
  double share = 0;
  for (const EnergyRange& range : window.ranges) {
    share += (std::erf((range.upper_kev - kev) / scale_kev) - std::erf((range.lower_kev - kev) / scale_kev)) / 2;
  }
  return share;
}

std::vector<PhotonLine> as_shares(std::vector<PhotonLine> lines) {
  double sum = 0;
  for (const PhotonLine& line : lines) {
    sum += line.yield;
  }
  for (PhotonLine& line : lines) {
    line.yield /= sum;
  }
  return lines;
}

}  // namespace

std::optional<Tracer> window_tracer(const Acquisition& acquisition, Index index) {
  const EnergyWindow& window = acquisition.windows[index];
  std::vector<Tracer> listed(acquisition.exam.tracers.size());
  std::ranges::transform(acquisition.exam.tracers, listed.begin(), completed);
  std::optional<Tracer> brightest = brightest_tracer(window, listed);
  if (const std::optional<Nuclide> name = find_nuclide(window.name)) {
    const auto own = std::ranges::find(listed, name->name, &Tracer::nuclide);
    if (own != listed.end() && (!brightest || has_unknown_photons(*brightest) || yield_within(window, *own) > 0)) {
      return *own;
    }
    // A camera with no preset for a nuclide borrows another's, so a name counts only against a tracer that is far too
    // faint in the window.
    const Tracer named = completed({.nuclide = name->name});
    const double yield = yield_within(window, named);
    if (brightest ? !has_unknown_photons(*brightest) && yield > 10 * yield_within(window, *brightest)
                  : yield > 0 || window.ranges.empty() || listed.empty()) {
      return named;
    }
  }
  if (!brightest && listed.size() == 1 && (window.ranges.empty() || acquisition.windows.size() == 1)) {
    return listed.front();
  }
  return brightest;
}

std::optional<Index> usual_window(const Acquisition& acquisition) {
  const std::vector<EnergyWindow>& windows = acquisition.windows;
  if (windows.size() == 1) {
    return 0;
  }
  struct Peak {
    Index rank;  ///< Among its nuclide's photopeaks.
    Index window;
    std::string nuclide;
  };
  std::vector<Peak> peaks;
  for (Index index = 0; index < std::ssize(windows); ++index) {
    const Tracer tracer = window_tracer(acquisition, index).value_or(Tracer{});
    const std::vector<double> energies = find_nuclide(tracer.nuclide).value_or(Nuclide{}).photopeaks_kev;
    const auto held = std::ranges::find_if(energies, [&](double kev) { return holds(windows[index], kev); });
    if (held != energies.end()) {
      peaks.push_back({held - energies.begin(), index, tracer.nuclide});
    } else if (has_unknown_photons(tracer)) {
      return std::nullopt;
    }
  }
  const auto best = std::ranges::min_element(peaks, {}, &Peak::rank);
  const auto rivals = [&](const Peak& peak) { return peak.nuclide != best->nuclide || peak.rank == best->rank; };
  return std::ranges::count_if(peaks, rivals) == 1 ? std::optional(best->window) : std::nullopt;
}

std::vector<PhotonLine> counted_lines(const EnergyWindow& window, const std::optional<Nuclide>& nuclide) {
  std::vector<PhotonLine> lines;
  if (!(width_kev(window) > 0)) {
    if (nuclide && nuclide->photopeaks_kev.size() == 1) {
      lines.push_back({nuclide->photopeaks_kev.front()});
    }
    return lines;
  }
  if (nuclide && std::ranges::any_of(nuclide->lines, [&](const PhotonLine& line) { return holds(window, line.kev); })) {
    for (const PhotonLine& line : nuclide->lines) {
      lines.push_back({line.kev, line.yield * crystal_efficiency(line.kev) * share_within(window, line.kev)});
    }
    constexpr double least_share = 0.005;
    lines = as_shares(lines);
    std::erase_if(lines, [](const PhotonLine& line) { return line.yield < least_share; });
  } else {
    for (const EnergyRange& range : window.ranges) {
      lines.push_back({centre_kev(range), width_kev(range)});
    }
  }
  return as_shares(lines);
}

std::optional<double> equivalent_kev(std::span<const PhotonLine> lines) {
  if (lines.size() < 2) {
    return lines.empty() ? std::nullopt : std::optional(lines.front().kev);
  }
  constexpr double depth_cm = 10;
  const auto transmission = [](double kev) { return std::exp(-depth_cm * mu_per_cm(Material::water, kev)); };
  double summed = 0;
  for (const PhotonLine& line : lines) {
    summed += line.yield * transmission(line.kev);
  }
  double low_kev = std::ranges::min(lines, {}, &PhotonLine::kev).kev;
  double high_kev = std::ranges::max(lines, {}, &PhotonLine::kev).kev;
  while (high_kev - low_kev > 0.001) {
    const double kev = (low_kev + high_kev) / 2;
    (transmission(kev) < summed ? low_kev : high_kev) = kev;
  }
  return std::round(100 * low_kev) / 100;
}

}  // namespace osem
