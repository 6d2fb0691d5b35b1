// Energy windows, told apart by their energies: files list them in any order, and repeat their names.
// Indices count from 0 here, and from 1 in messages.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "data/acquisition.hpp"

namespace osem {

inline double width_kev(const EnergyRange& range) { return range.upper_kev - range.lower_kev; }
inline double centre_kev(const EnergyRange& range) { return (range.lower_kev + range.upper_kev) / 2; }

/// Summed over the window's ranges; 0 if the file gives no energies.
double width_kev(const EnergyWindow& window);
/// The middle of its range, or of several ranges the mean weighted by their widths.
std::optional<double> centre_kev(const EnergyWindow& window);
bool holds(const EnergyWindow& window, double kev);

/// Such as "187.2-228.8 keV", or "no energies".
std::string describe_energies(const EnergyWindow& window);
/// Such as "1: 101.7-124.3 keV, 2: 187.2-228.8 keV".
std::string describe_windows(std::span<const EnergyWindow> windows);

/// The window that holds this energy; of several, the one with a range centred nearest to it.
/// Throws InputError, listing the windows, if there is none or two fit equally.
Index find_window(std::span<const EnergyWindow> windows, double kev);

}  // namespace osem
