#include "data/physics/response.hpp"

#include <numeric>

#include "data/physics/distribution.hpp"
#include "data/support/statistics.hpp"
#include "data/support/validity.hpp"

namespace osem {
namespace {

bool is_length(double mm) { return mm >= 0 && mm <= longest_mm; }

void check_profile(const Profile& profile) {
  const std::string name = text("the profile at ", profile.distance_mm, " mm");
  const std::vector<double>& positions = profile.positions_mm;
  if (!is_length(profile.distance_mm)) {
    throw InputError(name, " needs a distance of 0 or more from the collimator's face");
  }
  if (positions.size() < 3 || positions.size() != profile.values.size()) {
    throw InputError(name, " has ", profile.values.size(), " values at ", positions.size(),
                     " positions: it needs one at each of 3 or more");
  }
  for (std::size_t index = 0; index < positions.size(); ++index) {
    if (!is_length(std::abs(positions[index])) || (index > 0 && positions[index] <= positions[index - 1])) {
      throw InputError(name, " has position ", positions[index], " mm out of place: positions must rise, each once");
    }
    if (!(profile.values[index] >= 0 && std::isfinite(profile.values[index]))) {
      throw InputError(name, " is ", profile.values[index], " at ", positions[index],
                       " mm: values must be finite and not negative");
    }
  }
  const double total = std::reduce(profile.values.begin(), profile.values.end());
  if (!(total > 0 && std::isfinite(total))) {
    throw InputError(name, " sums to ", total, ": it needs a finite sum above 0");
  }
  // An offset would shift the whole image. It is far more often a slip, such as positions from the detector's edge.
  const Distribution counts(profile);
  if (counts.quantile(0.1) > 0 || counts.quantile(0.9) < 0) {
    throw InputError(name, " is centred on ", counts.quantile(0.5),
                     " mm: subtract that from the positions, so that 0 faces the source");
  }
}

}  // namespace

void check_response(const GaussianResponse& response) {
  if (!(is_length(response.sigma0_mm) && response.slope >= 0 && response.slope <= 1)) {
    throw InputError("{psf} is ", response.sigma0_mm, ",", response.slope,
                     ": sigma0 must be a length in mm of 0 or more, and the slope from 0 to 1");
  }
}

void check_response(const CollimatorResponse& response) {
  if (!(response.hole_diameter_mm > 0 && response.hole_diameter_mm <= response.effective_length_mm &&
        is_length(response.effective_length_mm))) {
    throw InputError("the collimator's holes are ", response.hole_diameter_mm, " mm wide and in effect ",
                     response.effective_length_mm,
                     " mm long: give lengths in mm, with holes longer than they are wide");
  }
  if (!is_length(response.intrinsic_fwhm_mm)) {
    throw InputError("the intrinsic FWHM is ", response.intrinsic_fwhm_mm, " mm: give a length of 0 or more");
  }
}

void check_response(const MeasuredResponse& response) {
  const std::vector<Profile>& profiles = response.profiles;
  if (profiles.empty()) {
    throw InputError("the measured response has no profile: give one for each distance");
  }
  for (std::size_t index = 0; index < profiles.size(); ++index) {
    check_profile(profiles[index]);
    if (index > 0 && profiles[index].distance_mm < profiles[index - 1].distance_mm + shortest_mm) {
      throw InputError("the profile at ", profiles[index].distance_mm, " mm follows one at ",
                       profiles[index - 1].distance_mm, " mm: distances must rise, each once");
    }
  }
}

bool depends_on_depth(const Response& response) {
  if (const auto* gaussian = std::get_if<GaussianResponse>(&response)) {
    return gaussian->slope > 0;
  }
  const auto* measured = std::get_if<MeasuredResponse>(&response);
  return measured == nullptr || measured->profiles.size() > 1;
}

}  // namespace osem
