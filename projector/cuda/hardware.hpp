// What a plan needs to know of a GPU.
#pragma once

#include "data/support/index.hpp"

namespace osem::cuda {

struct Hardware {
  int compute_major = 0;  ///< That the running code was compiled for.
  int multiprocessors = 0;
  Index l2_bytes = 0;
};

}  // namespace osem::cuda
