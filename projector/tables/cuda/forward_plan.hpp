// The GPU's plan for forward projection. Each view's voxels are sorted by first bin, so that a warp's work is one
// stretch of the list. A block sums its voxels into a window of 24 bins; windows overlap, and are added up later.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "projector/tables/plan/banded_matrix.hpp"

namespace osem::cuda {

inline constexpr int window_bins = 24;
/// The taps that one warp of the banded kernel holds, and the first bins that overlapping windows take each.
inline constexpr int run_taps = 16;
inline constexpr int window_runs = window_bins - run_taps;

/// A tensor core takes 16 voxels at a time, and this many warps share a narrow window's stretch.
inline constexpr int step_voxels = 16;
inline constexpr int narrow_window_warps = 4;

enum class ForwardKind {
  banded,         ///< A stretch for each bin: the voxels that have a 16-tap piece of their band starting there.
  histogram,      ///< A stretch for each value of S. It needs no windows.
  tensor_narrow,  ///< A stretch for each window: the voxels that start in its first 8 bins, and so lie wholly in it.
  tensor_wide,    ///< Windows side by side, each with the stretch of all the voxels that touch it.
};

struct alignas(8) ForwardEntry {
  std::int32_t voxel;
  std::int32_t origin;  ///< Its weight in bin d is weights[origin + d].
};

struct alignas(8) Stretch {
  std::int32_t begin;
  std::int32_t end;
};

/// Window i starts at bin origin + i * stride.
struct Windows {
  int origin = 0;
  int stride = 1;
  int count = 0;
};

struct ForwardPlan {
  /// Slot i holds view views[i]. The grid is cut into about `wanted_regions` rectangles, which are summed apart.
  ForwardPlan(const BandedMatrix& matrix, std::span<const std::int32_t> views, ForwardKind planned_kind,
              Index wanted_regions);

  /// The most steps that a warp of the tensor kernel takes.
  [[nodiscard]] Index longest_sum() const;

  ForwardKind kind;
  Windows windows;
  int regions = 1;
  int stretch_count;  ///< For each slot and region.
  PaddedRows rows;
  Buffer<ForwardEntry> entries;    ///< [slot][room for every voxel]
  std::vector<Stretch> stretches;  ///< [slot][region][stretch_count], within the slot's entries.
};

Windows forward_windows(const BandedMatrix& matrix, ForwardKind kind);

}  // namespace osem::cuda
