// The CPU's plan for a set of tables.
#pragma once

#include <optional>
#include <string>

#include "projector/backend.hpp"
#include "projector/tables/cpu/kernels.hpp"
#include "projector/tables/cpu/regions.hpp"
#include "projector/tables/plan/factors.hpp"
#include "projector/workspace.hpp"

namespace osem::cpu {

struct CpuPlan {
  CpuPlan(const Factors& factors, const Subsets& planned_subsets, const ProjectorOptions& options);

  [[nodiscard]] Index padded_bins() const { return (basis ? *basis : first).padded_bins(); }
  [[nodiscard]] std::string description() const;

  Tables tables;
  Subsets subsets;
  Index attenuation_cache_bytes;
  Kernels kernels;
  TileKernels tile_kernels;
  TilePlan first;
  Regions regions;  ///< Of `first`.
  std::optional<TilePlan> basis;
};

}  // namespace osem::cpu
