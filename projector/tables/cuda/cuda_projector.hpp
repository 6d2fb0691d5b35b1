// The CUDA back end.
#pragma once

#include "projector/backend.hpp"

namespace osem {

/// Only for a device for which why_no_cuda() gives no reason.
std::unique_ptr<Projector> make_cuda_projector(const Tables& tables, const Subsets& subsets,
                                               const ProjectorOptions& options);
std::shared_ptr<Workspace> make_cuda_workspace(int device);

}  // namespace osem
