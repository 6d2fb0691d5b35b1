// The model's element-wise arithmetic, written once for the host and the device, in any precision.
#pragma once

#include <cfloat>

#include "data/support/host_device.hpp"

namespace osem {

/// With a test against 0 instead, a point source with stray counts overflows float32. For a measured value below 1 it
/// is a share of that value, so that it suits any scale of counts.
inline constexpr double smallest_expected_counts = 1e-10;

/// A bin is dead if its normalization is 0, infinite or NaN. A value too small for float32 to invert counts as 0.
OSEM_HOST_DEVICE inline bool is_live(float normalization) {
  return normalization >= FLT_MIN && normalization <= FLT_MAX;
}

/// 1 / normalization, or 0 for a dead bin.
template <class Real>
OSEM_HOST_DEVICE Real bin_efficiency(float normalization) {
  return is_live(normalization) ? Real{1} / static_cast<Real>(normalization) : Real{0};
}

/// y / (A x + additive)
template <class Real>
OSEM_HOST_DEVICE Real count_ratio(Real counts, Real expected) {
  const Real least = static_cast<Real>(smallest_expected_counts) * (counts < Real{1} ? counts : Real{1});
  return expected > least ? counts / expected : Real{0};
}

/// 1 / (A' 1), or 0 for a voxel that is not seen.
template <class Real>
OSEM_HOST_DEVICE Real invert_sensitivity(Real sensitivity) {
  return sensitivity >= static_cast<Real>(FLT_MIN) ? Real{1} / sensitivity : Real{0};
}

/// What a subset adds to a voxel's total sensitivity, so that the total is 0 just if no subset sees the voxel.
template <class Real>
OSEM_HOST_DEVICE Real seen_part(Real sensitivity) {
  return invert_sensitivity(sensitivity) > Real{0} ? sensitivity : Real{0};
}

/// A voxel that this subset does not see keeps its value, so the other subsets can still update it.
template <class Real>
OSEM_HOST_DEVICE Real em_update(Real activity, Real correction, Real inverse_sensitivity) {
  return inverse_sensitivity > Real{0} ? activity * (correction * inverse_sensitivity) : activity;
}

}  // namespace osem
