// The detector response that the options ask for, or else that of the collimator which the file identifies.
#pragma once

#include "data/physics/response.hpp"
#include "recon/model/measurement.hpp"

namespace osem {

struct ChosenResponse {
  std::optional<Response> response{};
  bool axial = false;
  bool declined = false;  ///< The user asked for no response.
  Attributes settings{};  ///< To record in an output.
};

/// Those of the response that were given, such as "{psf}".
std::vector<std::string> response_settings(const Study& study, const Photopeak& peak);

/// Throws InputError if the options contradict each other, or need what the scan does not give. Implausible lengths,
/// and a collimator that does not suit the file or the energy, go to the scan's checks.
ChosenResponse choose_response(const Measurement& scan);

/// The setting and value that fit what the file says of its collimator, such as "{collimator} ge-megp".
std::optional<std::string> suggest_response(const Measurement& scan);

}  // namespace osem
