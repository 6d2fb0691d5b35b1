// A batch of slices on the CPU.
#pragma once

#include "projector/tables/cpu/system.hpp"

namespace osem::cpu {

std::unique_ptr<Workspace> make_workspace(const System& system, Index slices, int threads);

Index workspace_bytes(const System& system, Index slices, int threads, ScanParts parts);

}  // namespace osem::cpu
