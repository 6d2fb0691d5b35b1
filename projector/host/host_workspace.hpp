// Arrays in host memory.
#pragma once

#include "projector/workspace.hpp"

namespace osem {

/// In float32. The thread count changes no bit.
std::shared_ptr<Workspace> make_cpu_workspace(int threads);

/// In float64, on one thread.
std::shared_ptr<Workspace> make_reference_workspace();

}  // namespace osem
