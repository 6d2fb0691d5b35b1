// The first step of every fast plan: the tables as one banded matrix, or as the product of two.
#pragma once

#include <optional>

#include "projector/backend.hpp"
#include "projector/tables/plan/banded_matrix.hpp"

namespace osem {

/// A, before normalization, is `first`, or `basis` times `first` (see low_rank.hpp).
struct Factors {
  BandedMatrix first;
  std::optional<BandedMatrix> basis{};
};

Factors factorize(const Tables& tables, KernelPath path);

}  // namespace osem
