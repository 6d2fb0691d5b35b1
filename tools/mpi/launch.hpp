// Joining the other processes that mpirun or srun started.
#pragma once

#include <functional>

#include "recon/run/ranks.hpp"

namespace osem {

/// Runs `work` as one of the launcher's ranks if `use_mpi` and a launcher started several, and otherwise alone.
/// If it throws on one rank, that rank prints the error and ends them all.
void with_ranks(bool use_mpi, const std::function<void(const Ranks&)>& work);

}  // namespace osem
