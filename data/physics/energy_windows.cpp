#include "data/physics/energy_windows.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "data/support/error.hpp"

namespace osem {
namespace {

bool contains(const EnergyRange& range, double kev) { return kev >= range.lower_kev && kev <= range.upper_kev; }

}  // namespace

double width_kev(const EnergyWindow& window) {
  double width = 0;
  for (const EnergyRange& range : window.ranges) {
    width += width_kev(range);
  }
  return width;
}

std::optional<double> centre_kev(const EnergyWindow& window) {
  const double width = width_kev(window);
  if (!(width > 0)) {
    return std::nullopt;
  }
  double centre = 0;
  for (const EnergyRange& range : window.ranges) {
    centre += centre_kev(range) * (width_kev(range) / width);
  }
  return centre;
}

bool holds(const EnergyWindow& window, double kev) {
  return std::ranges::any_of(window.ranges, [kev](const EnergyRange& range) { return contains(range, kev); });
}

std::string describe_energies(const EnergyWindow& window) {
  std::string ranges;
  for (const EnergyRange& range : window.ranges) {
    ranges += text(ranges.empty() ? "" : " + ", range.lower_kev, "-", range.upper_kev);
  }
  return ranges.empty() ? "no energies" : ranges + " keV";
}

std::string describe_windows(std::span<const EnergyWindow> windows) {
  std::string list;
  for (std::size_t index = 0; index < windows.size(); ++index) {
    list += text(index == 0 ? "" : ", ", index + 1, ": ", describe_energies(windows[index]));
  }
  return list;
}

Index find_window(std::span<const EnergyWindow> windows, double kev) {
  constexpr double outside = std::numeric_limits<double>::infinity();
  std::vector<double> distances(windows.size(), outside);
  for (std::size_t index = 0; index < windows.size(); ++index) {
    for (const EnergyRange& range : windows[index].ranges) {
      if (contains(range, kev)) {
        distances[index] = std::min(distances[index], std::abs(centre_kev(range) - kev));
      }
    }
  }
  const auto best = std::ranges::min_element(distances);
  if (best == distances.end() || *best == outside) {
    throw InputError("no window holds ", kev, " keV (", describe_windows(windows), "): give {window} a number");
  }
  if (std::ranges::count_if(distances, [&](double distance) { return distance < *best + 0.01; }) > 1) {
    throw InputError("several windows fit ", kev, " keV (", describe_windows(windows), "): give {window} a number");
  }
  return best - distances.begin();
}

}  // namespace osem
