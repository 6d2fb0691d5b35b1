// The matrix before normalization, with each LSF row cut to its non-zero band. All fast plans start from it.
#pragma once

#include <cstdint>
#include <vector>

#include "data/tables.hpp"

namespace osem {

/// One voxel in one view: it adds weights[row][k] to bin first + k, for k below taps.
struct Band {
  std::int32_t row;
  std::int32_t first;
  std::int32_t taps;
};

struct BandedMatrix {
  Tables tables;  ///< Gives U, S and the grid.
  Index bins = 0;
  Index taps = 1;                         ///< The widest band.
  Index bins_per_shift = -1;              ///< How far a band moves when S grows by 1.
  std::vector<std::int32_t> row_first{};  ///< Where each row's band starts when S is 0.
  std::vector<std::int32_t> row_taps{};
  std::vector<float> weights{};  ///< [rows, taps]; narrower rows end in zeros.

  [[nodiscard]] Index rows() const { return static_cast<Index>(row_taps.size()); }
  [[nodiscard]] Index voxels() const { return tables.shape().voxels(); }

  [[nodiscard]] Band band(Index view, Index voxel) const {
    const std::int32_t row = tables.u()[view * voxels() + voxel];
    const Index shift = tables.s()[view * voxels() + voxel];
    return {row, static_cast<std::int32_t>(row_first[row] + bins_per_shift * shift), row_taps[row]};
  }
  [[nodiscard]] bool reaches_detector(const Band& band) const {
    return band.taps > 0 && band.first < bins && band.first + band.taps > 0;
  }
};

/// What is left of `range` without the zeros at its ends.
inline Range nonzero_range(std::span<const float> values, Range range) {
  while (range.size() > 0 && values[range.begin] == 0) {
    ++range.begin;
  }
  while (range.size() > 0 && values[range.end - 1] == 0) {
    --range.end;
  }
  return range;
}

/// For each LSF row, the values of S that occur with it, from the lowest to past the highest. Empty if none does.
std::vector<Range> row_shifts(const Tables& tables);

/// Columns that no shift brings onto the detector are left out, and so are rows that no voxel uses.
BandedMatrix find_bands(const Tables& tables, std::span<const Range> shifts);

/// The rows one after another, with `gap` zeros after each and `leading` zeros before the first. A kernel can then
/// read a little outside a band instead of testing where it ends.
struct PaddedRows {
  PaddedRows(const BandedMatrix& matrix, Index gap, Index leading);

  /// The weight of this band in bin d is values[origin(band) + d].
  [[nodiscard]] std::int32_t origin(const Band& band) const {
    return static_cast<std::int32_t>(lead + band.row * stride - band.first);
  }

  Index lead;
  Index stride;
  std::vector<float> values;
};

}  // namespace osem
