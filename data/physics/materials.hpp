// How matter attenuates photons, from xraylib's cross-sections.
#pragma once

namespace osem {

/// Bone is ICRP's cortical bone, of 1.85 g/ml.
enum class Material { water, bone, lead, sodium_iodide };

/// Rayleigh scatter included. Throws InputError below 10 or above 800 keV. Any thread may call it.
double mu_per_cm(Material material, double kev);

/// A gamma camera's crystal, of NaI.
inline constexpr double crystal_thickness_mm = 9.5;

/// The chance that a photon interacts in the crystal.
double crystal_efficiency(double kev);
/// The mean depth at which it does.
double interaction_depth_mm(double kev);

}  // namespace osem
