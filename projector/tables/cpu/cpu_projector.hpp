// The CPU back end: threads, and SIMD chosen at run time.
#pragma once

#include "projector/backend.hpp"

namespace osem {

std::unique_ptr<Projector> make_cpu_projector(const Tables& tables, const Subsets& subsets,
                                              const ProjectorOptions& options);

}  // namespace osem
