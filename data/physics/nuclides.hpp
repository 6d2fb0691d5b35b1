// The nuclides that are imaged: their half-lives and their photons.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace osem {

/// Photons of one energy.
struct PhotonLine {
  double kev = 0;
  double yield = 1;  ///< Of a nuclide: photons a decay. Of a window: their share of its counts, in air.
};

struct Nuclide {
  std::string name{};  ///< Such as "Tc-99m".
  double half_life_s = 0;
  std::vector<double> photopeaks_kev{};  ///< Those that are imaged, the usual one first.
  std::vector<PhotonLine> lines{};       ///< All from 15 to 800 keV with a yield of 0.1 % or more, by rising energy.
};

/// From any usual spelling, alone or in a longer name: "Tc-99m", "99mTc", "^99m^Technetium", "Lu177_EM".
std::optional<Nuclide> find_nuclide(std::string_view name);

}  // namespace osem
