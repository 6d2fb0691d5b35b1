// Attenuation coefficients, in 1/cm, from CT, and whether a volume's values are in the unit that they should be.
#pragma once

#include <optional>

#include "data/checks.hpp"
#include "data/image.hpp"

namespace osem {

inline constexpr double default_tube_kvp = 120;

/// Below 0 HU a voxel is water and air: mu = water(E) (1 + HU / 1000), and no less than 0. Above, it is water and
/// cortical bone, whose CT number is that at the tube's effective energy Ec:
///
///     mu = water(E) + HU / 1000 * water(Ec) (bone(E) - water(E)) / (bone(Ec) - water(Ec))
///
/// Throws InputError for an energy or a voltage that is out of range.
Image hounsfield_to_mu(Image hounsfield, double kev, double tube_kvp = default_tube_kvp);

/// The median mu of the body, which in a patient is soft tissue's. Lung, air and a little metal do not sway it.
double typical_mu(const Image& mu);

/// The radius, in voxels, of the circle that a CT's field may be: where padding far below air begins, or else the one
/// within its square.
std::optional<double> round_field(const Image& hounsfield);

/// Whether air is near -1000 and the body near 0.
Finding check_ct_units(const Image& hounsfield);

/// Whether the body's mu is near water's at `kev`, or else at some energy that is imaged. The words name the likely
/// unit. Throws InputError if the values are CT numbers.
Finding check_mu_units(const Image& mu, std::optional<double> kev = {}, std::optional<double> voxel_size_mm = {});

}  // namespace osem
