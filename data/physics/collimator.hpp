// Parallel-hole collimators: the presets, and the response of any holes at an energy.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/acquisition.hpp"
#include "data/physics/response.hpp"

namespace osem {

/// At any energy, for a crystal whose own is not given.
inline constexpr double default_intrinsic_fwhm_mm = 3.8;

/// A preset, such as "ge-megp", in any letter case.
std::optional<Holes> find_collimator(std::string_view name);
std::vector<std::string> collimator_names();

struct Collimator {
  Holes holes;
  std::optional<std::string> preset{};
};

/// The one that the file identifies: by its holes, or else by its maker, its camera and the collimator's name.
std::optional<Collimator> identify_collimator(const Acquisition& acquisition);

/// The preset that the file identifies, or else a guess: the maker's of that name, or its usual one for the energy.
std::optional<std::string> suggest_collimator(const Acquisition& acquisition, std::optional<double> kev);

/// `intrinsic_fwhm_mm` is the crystal's at 140 keV, and is scaled to `kev`.
/// Throws InputError if the holes cannot collimate at this energy.
CollimatorResponse collimator_response(const Holes& holes, double kev, std::optional<double> intrinsic_fwhm_mm = {});

/// The share of photons that pass along the shortest path through a septum, of length L t / (2 d + t).
double septal_penetration(const Holes& holes, double kev);

}  // namespace osem
