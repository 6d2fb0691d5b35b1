// The updates with a prior, written once for the host and the device, in any precision. For subset m of M, with
// c = A_m'(y / (A_m x + additive)), s = A_m' 1, g = (beta / M) grad R, and h as in PriorSums times beta / M:
//
//     OSL    x <- x c / max(s + g, s / 4)
//     BSREM  x <- max(floor, x + step x (c - s - g) / (max(mean of s over the subsets, step s) + h x))
//
// OSL is Green's (IEEE Trans. Med. Imaging 9, 1990). BSREM is Ahn and Fessler's (22, 2003), with two terms added to its
// preconditioner that keep a step of up to 1 from overshooting, whatever beta and the counts are. Once the steps are
// small the preconditioner is the same for every subset, which is what convergence needs.
#pragma once

#include <array>

#include "data/model.hpp"
#include "data/prior.hpp"
#include "data/support/index.hpp"

namespace osem {

/// The prior reads a copy of the image as [ny + 2][nx + 2][slices + 2], so that it needs no test for the edges and an
/// update can overwrite the image itself. The border, and every voxel outside the support, holds `no_voxel`.
struct PaddedGrid {
  int ny;
  int nx;
  int slices;

  [[nodiscard]] OSEM_HOST_DEVICE Index x_stride() const { return Index{slices} + 2; }
  [[nodiscard]] OSEM_HOST_DEVICE Index y_stride() const { return (Index{nx} + 2) * x_stride(); }
  [[nodiscard]] OSEM_HOST_DEVICE Index size() const { return (Index{ny} + 2) * y_stride(); }
  [[nodiscard]] OSEM_HOST_DEVICE Index index(int voxel, int slice) const {
    return (voxel / nx + 1) * y_stride() + (voxel % nx + 1) * x_stride() + slice + 1;
  }
};

inline constexpr float no_voxel = -1;

/// A voxel's value in that copy. Only negative tables make a negative activity, which the prior takes as 0.
template <class Real>
OSEM_HOST_DEVICE Real padded_value(Real activity, Real mean_sensitivity) {
  return mean_sensitivity > Real{0} ? (activity > Real{0} ? activity : Real{0}) : Real{no_voxel};
}

/// What one update needs beyond the arrays.
struct Penalty {
  float beta;  ///< One subset's share.
  float gamma;
  /// A neighbour's weight, by whether it is in another slice, and by how many of x and y differ.
  std::array<std::array<float, 3>, 2> weights;
  float epsilon = static_cast<float>(rdp_epsilon);
  float step = 1;
  float floor = 0;
};

/// OSL's update for this prior and number of subsets.
Penalty make_penalty(const Prior& prior, Index subsets);

/// Over a voxel's neighbours, with d phi / d a = slope * (a - b):
template <class Real>
struct PriorSums {
  Real gradient;   ///< The sum of w * slope * (a - b), which is dR / da.
  Real curvature;  ///< The sum of w * slope, which is h.
};

#if defined(__CUDA_ARCH__)
#define OSEM_UNROLL_NEIGHBOURS _Pragma("unroll")
#elif defined(__CUDACC__)
#define OSEM_UNROLL_NEIGHBOURS
#else
#define OSEM_UNROLL_NEIGHBOURS _Pragma("GCC unroll 27")
#endif

/// For the voxel at `centre` in a padded copy. Without branches, so that a loop over slices vectorises.
template <PriorKind Kind, class Real>
[[gnu::always_inline]] OSEM_HOST_DEVICE inline PriorSums<Real> sum_neighbours(const Penalty& penalty,
                                                                              const PaddedGrid& grid,
                                                                              const Real* centre) {
  const Real a = *centre > Real{0} ? *centre : Real{0};
  const Real gamma = penalty.gamma;
  PriorSums<Real> sums{0, 0};
  OSEM_UNROLL_NEIGHBOURS
  for (int place = 0; place < 27; ++place) {
    const int dy = place / 9 - 1;
    const int dx = place / 3 % 3 - 1;
    const int dz = place % 3 - 1;
    if (dy == 0 && dx == 0 && dz == 0) {
      continue;
    }
    const Real stored = centre[dy * grid.y_stride() + dx * grid.x_stride() + dz];
    const Real b = stored > Real{0} ? stored : Real{0};
    const Real weight = penalty.weights[dz != 0 ? 1 : 0][dy * dy + dx * dx];
    const Real difference = a - b;
    Real slope = stored < Real{0} ? Real{0} : weight;
    if constexpr (Kind == PriorKind::rdp) {
      const Real edge = gamma * (difference < Real{0} ? -difference : difference);
      const Real inverse = Real{1} / (a + b + edge + static_cast<Real>(penalty.epsilon));
      slope *= (Real{2} - (difference + edge) * inverse) * inverse;
    }
    sums.gradient += slope * difference;
    sums.curvature += slope;
  }
  return sums;
}

#undef OSEM_UNROLL_NEIGHBOURS

/// One voxel's part in an update.
template <class Real>
struct VoxelTerms {
  Real activity;
  Real correction;           ///< c
  Real inverse_sensitivity;  ///< 1 / s, or 0 if this subset does not see the voxel.
  Real mean_sensitivity;     ///< 0 outside the support, where the voxel keeps its value.
  PriorSums<Real> prior;
};

template <class Real>
struct Updated {
  Real activity;
  Real held;  ///< 1 if OSL's denominator was raised to s / 4.
};

template <class Real>
OSEM_HOST_DEVICE Updated<Real> osl_update(const Penalty& penalty, const VoxelTerms<Real>& voxel) {
  constexpr Real least_share = 0.25;
  const Real inverse = voxel.mean_sensitivity > Real{0} ? voxel.inverse_sensitivity : Real{0};
  const Real share = Real{1} + penalty.beta * voxel.prior.gradient * inverse;
  const Real plain = em_update(voxel.activity, voxel.correction, inverse);
  const Real counted = plain > Real{0} ? Real{1} : Real{0};
  return {plain / (share < least_share ? least_share : share), share < least_share ? counted : Real{0}};
}

template <class Real>
OSEM_HOST_DEVICE Real bsrem_update(const Penalty& penalty, const VoxelTerms<Real>& voxel) {
  const Real step = penalty.step;
  const Real floor = penalty.floor;
  const bool seen = voxel.inverse_sensitivity > Real{0};
  const Real sensitivity = seen ? Real{1} / voxel.inverse_sensitivity : Real{0};
  const Real gradient = (seen ? voxel.correction - sensitivity : Real{0}) - penalty.beta * voxel.prior.gradient;
  const Real scale = (step * sensitivity > voxel.mean_sensitivity ? step * sensitivity : voxel.mean_sensitivity) +
                     penalty.beta * voxel.prior.curvature * voxel.activity;
  const Real moved = voxel.activity + step * voxel.activity * gradient / scale;
  // Written so that a NaN stays one, and is reported.
  const Real raised = moved < floor ? floor : moved;
  return voxel.mean_sensitivity > Real{0} ? raised : voxel.activity;
}

}  // namespace osem
