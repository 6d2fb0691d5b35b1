// Checking a fast back end against the reference, on a real job.
#pragma once

#include <vector>

#include "recon/model/job.hpp"
#include "recon/run/planner.hpp"
#include "recon/run/progress.hpp"

namespace osem {

struct Comparison {
  double error = 0;              ///< Of the worst sampled slice.
  double fast_seconds = 0;       ///< For the whole stack.
  double reference_seconds = 0;  ///< For the whole stack, scaled up from the sampled slices.
};

struct Validation {
  std::string description;     ///< Of the fast back end.
  std::vector<Index> sampled;  ///< Slices, as the scan's file counts them.
  Comparison forward;
  Comparison back;
  Comparison reconstruction;
  double adjoint_error = 0;  ///< Between <A x, y> and <x, A' y>: the worst slice's, or a coupled stack's.
};

/// It takes the first time slot of the first photopeak.
/// The fast back end does the whole stack, as `recon` would. The reference does `sample` slices, or by default as many
/// as it can in about half a minute, and at least one. Projections are of seeded random values, so that they reach
/// every entry of the tables. Coupled slices cannot be sampled one by one, so both back ends do one slab of them, and
/// the whole stack is checked for adjointness.
Validation validate(const Job& job, Planner& planner, std::optional<Index> sample, const Advance& advance);

}  // namespace osem
