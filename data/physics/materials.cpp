#include "data/physics/materials.hpp"

#include <xraylib.h>

#include <cmath>
#include <memory>
#include <stdexcept>

#include "data/support/error.hpp"

namespace osem {
namespace {

using Compound = std::unique_ptr<compoundDataNIST, decltype(&FreeCompoundDataNIST)>;

// xraylib's calls that take a compound's name set the process's locale, which is not safe among threads. Those used
// here only read its tables. With no error object to fill, they give 0 or a null pointer when they fail.
double element_cm2_per_g(int atomic_number, double kev) { return CS_Total(atomic_number, kev, nullptr); }

double compound_mu_per_cm(int nist_index, double kev) {
  const Compound compound(GetCompoundDataNISTByIndex(nist_index, nullptr), FreeCompoundDataNIST);
  if (!compound) {
    throw std::runtime_error(text("xraylib has no compound ", nist_index));
  }
  double cm2_per_g = 0;
  for (int element = 0; element < compound->nElements; ++element) {
    cm2_per_g += compound->massFractions[element] * element_cm2_per_g(compound->Elements[element], kev);
  }
  return cm2_per_g * compound->density;
}

/// The crystal's thickness in mean free paths.
double crystal_paths(double kev) { return mu_per_cm(Material::sodium_iodide, kev) * crystal_thickness_mm / 10; }

}  // namespace

double mu_per_cm(Material material, double kev) {
  constexpr double lowest_kev = 10;
  constexpr double highest_kev = 800;
  if (!(kev >= lowest_kev && kev <= highest_kev)) {
    throw InputError("the photons' energy is ", kev, " keV, but attenuation is known from ", lowest_kev, " to ",
                     highest_kev, " keV: give {energy} in keV");
  }
  if (material == Material::lead) {
    constexpr int lead = 82;
    return element_cm2_per_g(lead, kev) * ElementDensity(lead, nullptr);
  }
  if (material == Material::sodium_iodide) {
    return compound_mu_per_cm(NIST_COMPOUND_SODIUM_IODIDE, kev);
  }
  return compound_mu_per_cm(material == Material::bone ? NIST_COMPOUND_BONE_CORTICAL_ICRP : NIST_COMPOUND_WATER_LIQUID,
                            kev);
}

double crystal_efficiency(double kev) { return -std::expm1(-crystal_paths(kev)); }

double interaction_depth_mm(double kev) {
  const double paths = crystal_paths(kev);
  return crystal_thickness_mm * (1 / paths - 1 / std::expm1(paths));
}

}  // namespace osem
