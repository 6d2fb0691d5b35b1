// exp(-integral of mu) for the voxels of a tile in a view. Air costs nothing: only the columns of the map that hold
// matter are stored and summed, and a voxel whose ray meets none gets no factors.
#pragma once

#include "projector/tables/cpu/column_kernels.hpp"
#include "projector/tables/cpu/cpu_plan.hpp"
#include "projector/tables/plan/rays.hpp"

namespace osem::cpu {

class Attenuator {
 public:
  struct Factors {
    const std::uint8_t* meets_matter;  ///< For each of the tile's entries.
    std::span<const float> columns;    ///< [entry that does][pitch]
  };

  /// All views' factors are kept if the plan allows that much memory, and otherwise computed at each use.
  /// The pitch is a multiple of `padding`.
  Attenuator(const CpuPlan& system, Workspace& workspace, const AttenuationSlices& attenuation, Index pitch,
             int threads);

  /// An upper bound on what it takes from the workspace.
  static Index bytes(const CpuPlan& system, Index pitch);

  /// For worker threads. The result lasts until the thread's next call.
  [[nodiscard]] Factors factors(Index slot, Index tile);
  /// The memory that this will refer to, if it is kept.
  [[nodiscard]] std::span<const float> kept_columns(Index slot, Index tile) const;

 private:
  struct Scratch {
    Buffer<Crossing> ray;
    Buffer<std::uint8_t> meets_matter;
    Buffer<float> columns;
  };

  void store_matter(std::span<const float> mu_per_cm);
  void keep_all(Workspace& workspace);
  Factors compute(Index slot, Index tile, std::uint8_t* meets_matter, float* columns);

  const CpuPlan& system_;
  Index pitch_;
  ColumnKernels kernels_;
  RayPlan rays_;
  std::vector<std::int32_t> column_of_voxel_;  ///< -1 for air.
  std::shared_ptr<float> mu_;                  ///< [column][pitch]
  std::shared_ptr<void> kept_memory_;
  std::vector<Factors> kept_;  ///< [view][tile], or empty.
  std::vector<Scratch> scratch_;
};

}  // namespace osem::cpu
