// The CPU's loop for an update with a prior, compiled for each instruction set and chosen at run time.
#pragma once

#include <cstdint>

#include "projector/penalty.hpp"

namespace osem::cpu {

/// Some neighbouring slices of one voxel. Each pointer is to the first of them.
struct PenalisedColumn {
  float* image;
  const float* correction;
  const float* inverse_sensitivity;
  bool per_slice;  ///< If not, the slices share one inverse sensitivity.
  const float* mean_sensitivity;
  const float* padded;
  std::int32_t* held;  ///< Set to 1 where OSL's denominator is held, and otherwise left alone.
  Index slices;
};

using PenaltyKernel = void (*)(const Penalty& penalty, const PaddedGrid& grid, const PenalisedColumn& column);

/// The kernel for the best instruction set that this processor has.
PenaltyKernel best_penalty_kernel();

}  // namespace osem::cpu
