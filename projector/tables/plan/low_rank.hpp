// Wide LSF rows are often combinations of a few of them: LSF[u, k] = sum over r of C[u, r] B[r, k]. Then a view is
//
//     histogram[s, r] = sum over the voxels v with S[v] = s of C[U[v], r] x[v]
//     projection[d]   = sum over s and r of B[r, s + d] histogram[s, r]
//
// Both steps are table matrices themselves, so the kernels for bands run them.
#pragma once

#include <optional>

#include "projector/tables/plan/banded_matrix.hpp"

namespace osem {

struct LowRankMatrix {
  /// From the image to bins numbered s * rank + r. Its taps are the rank.
  BandedMatrix histogram;
  /// From those bins, as one row of voxels, to the detector. It has one view, which serves for all.
  BandedMatrix basis;
};

inline constexpr Index highest_rank = 16;

/// Whether the two steps, at this rank, would be clearly less work than the bands themselves.
bool low_rank_pays(const BandedMatrix& matrix, std::span<const Range> shifts, Index rank);

/// Factors that give every entry which can reach the detector within 4e-6 of that entry's own size, however small,
/// and without much cancellation. No projection of non-negative values can then be off by more than that.
/// Nothing if there are no such factors up to `highest_rank`.
std::optional<LowRankMatrix> find_low_rank(const Tables& tables, std::span<const Range> shifts,
                                           Index most_rank = highest_rank);

}  // namespace osem
