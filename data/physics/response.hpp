// The detector's response to a point: how its counts spread at each depth, the distance from the collimator's face.
#pragma once

#include <cmath>
#include <variant>
#include <vector>

#include "data/geometry.hpp"

namespace osem {

/// Far past real use. Within these, no quotient of two lengths overflows.
inline constexpr double shortest_mm = 1e-9;
inline constexpr double longest_mm = 1e9;

inline constexpr double fwhm_per_sigma = 2.3548200450309493;

/// A Gaussian whose FWHM is the holes' geometric width and the crystal's own, added in quadrature.
struct CollimatorResponse {
  double hole_diameter_mm = 0;
  double effective_length_mm = 0;  ///< The holes' length, less what the photons penetrate at both ends.
  double intrinsic_fwhm_mm = 0;    ///< At the photons' energy.
  double setback_mm = 0;  ///< How much more than that length it is from the face to where the photons are counted.

  [[nodiscard]] double fwhm_mm(double depth_mm) const {
    return std::hypot(hole_diameter_mm * (1 + (depth_mm + setback_mm) / effective_length_mm), intrinsic_fwhm_mm);
  }
};

/// The counts across a line source, in any unit. Position 0 faces the source, and positions rise with the bin.
struct Profile {
  double distance_mm = 0;
  std::vector<double> positions_mm{};  ///< Rising. Each value holds from halfway to one neighbour to the other.
  std::vector<double> values{};        ///< Not negative.
};

struct MeasuredResponse {
  std::vector<Profile> profiles{};  ///< By rising distance. A single one serves at every depth.
};

using Response = std::variant<GaussianResponse, CollimatorResponse, MeasuredResponse>;

/// Each throws InputError if the response breaks the rules above.
void check_response(const GaussianResponse& response);
void check_response(const CollimatorResponse& response);
void check_response(const MeasuredResponse& response);

/// If so, the tables need each view's radius.
bool depends_on_depth(const Response& response);

}  // namespace osem
