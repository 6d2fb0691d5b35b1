// What can never fit, and is better refused than tried until the system kills the process.
#pragma once

#include <string>

#include "data/support/index.hpp"

namespace osem {

/// The lowest limit on the process's control group or on one above it, or the largest Index if there is none.
Index control_group_limit();

/// The computer's memory, or the share that a container or a cluster's job is held to, and the swap space.
Index machine_memory_bytes();

/// Such as "takes 80 GB of memory, and this computer has 16 GB".
std::string shortfall_text(Index bytes);

/// Throws InputError if something that is needed whole is larger than the machine's memory.
void check_fits_memory(const std::string& what, Index bytes);

}  // namespace osem
