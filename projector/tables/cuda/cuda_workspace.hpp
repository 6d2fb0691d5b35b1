// A batch of slices on a GPU.
#pragma once

#include "projector/tables/cuda/system.hpp"

namespace osem::cuda {

std::unique_ptr<Workspace> make_workspace(const System& system, Index slices);

/// What a workspace can come to hold for each slice, with every usual part and option, if it keeps no attenuation.
Index workspace_bytes_per_slice(const System& system);

Footprint workspace_bytes(const System& system, Index slices, ScanParts parts);

}  // namespace osem::cuda
