// The GPU's plan for narrow bands with an axial response, whose kernels attenuate, blur and project in one go.
// Forward projection takes a ray at a time: the voxels whose bands are centred on one bin. Back projection takes a
// patch of 2 x 2 voxels, whose bands share most of their bins.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "projector/tables/cuda/back_plan.hpp"

namespace osem::cuda {

/// The kernels are compiled for responses that reach this far from their middles, in bins and in rows.
inline constexpr std::array kernel_reaches{9, 12, 18};

/// Weights are stored from the middle outwards, in whole quads: those of the offsets 0, -1, 1, -2, 2 and so on.
constexpr int outward_index(int offset) { return offset < 0 ? -2 * offset - 1 : 2 * offset; }
constexpr int outward_quads(int reach) { return reach / 2 + 1; }

/// The pairs of bins that a patch may cover.
constexpr int most_pairs(int reach) { return reach + 2; }
inline constexpr int patch_voxels = 4;

/// Its weights start at these quads.
struct alignas(16) RayEntry {
  std::int32_t voxel;
  std::int32_t in_plane;
  std::int32_t axial;
  std::int32_t reach;  ///< The larger of the two.
};

/// Its entries are in the order of their reaches.
struct alignas(16) Ray {
  std::int32_t begin;
  std::int32_t end;
  std::int32_t reach;  ///< That of the last; -1 if there is none.
};

struct alignas(16) PatchVoxels {
  std::array<std::int32_t, patch_voxels> values;
};

struct alignas(16) PatchWindow {
  std::int32_t first_bin;
  std::int32_t pairs;
  std::int32_t reach;  ///< Along the axis.
};

/// A patch in one view.
struct alignas(16) PatchView {
  PatchVoxels axial;  ///< The quads at which their axial weights start.
  PatchWindow window;
  std::array<QuadBand, patch_voxels> bands;
};

struct SeparablePlan {
  int reach = 0;      ///< One of `kernel_reaches`.
  int ray_count = 0;  ///< In a view. Ray i is centred on bin i - reach.
  /// A row of zeros, then those in the plane and along the axis. Of the latter, rows that are alike are stored once.
  std::vector<float> weights{};
  std::vector<float> shifted{};        ///< Those in the plane, as shifted_rows gives them.
  Buffer<RayEntry> entries{};          ///< [slot][room for every voxel]
  std::vector<Ray> rays{};             ///< [slot][ray]
  std::vector<PatchVoxels> patches{};  ///< With -1 past the grid. Four in a row make a square.
  Buffer<PatchView> patch_views{};     ///< [slot][patch]
};

/// Slot i holds view views[i]. Nothing if there is no axial response, a response reaches too far, or neighbouring
/// voxels land far apart.
std::optional<SeparablePlan> plan_separable(const BandedMatrix& matrix, std::span<const std::int32_t> views);

}  // namespace osem::cuda
