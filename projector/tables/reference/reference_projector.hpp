// The model's plain serial loop, in double. Every fast back end is tested against it.
#pragma once

#include "projector/projector.hpp"

namespace osem {

std::unique_ptr<Projector> make_reference_projector(const Tables& tables, const Subsets& subsets);

}  // namespace osem
