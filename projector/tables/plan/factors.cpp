#include "projector/tables/plan/factors.hpp"

#include <utility>

#include "projector/tables/plan/low_rank.hpp"

namespace osem {

Factors factorize(const Tables& tables, KernelPath path) {
  const std::vector<Range> shifts = row_shifts(tables);
  BandedMatrix bands = find_bands(tables, shifts);
  const auto wanted = [&](Index rank) {
    return path == KernelPath::low_rank || (path == KernelPath::automatic && low_rank_pays(bands, shifts, rank));
  };
  // Rows that fit one 16-tap pass of a kernel have nothing to gain.
  const bool wide = bands.taps > highest_rank || path == KernelPath::low_rank;
  Index most_rank = 0;
  while (wide && most_rank < highest_rank && wanted(most_rank + 1)) {
    ++most_rank;
  }
  if (most_rank > 0) {
    if (auto product = find_low_rank(tables, shifts, most_rank)) {
      return {std::move(product->histogram), std::move(product->basis)};
    }
  }
  return {std::move(bands)};
}

}  // namespace osem
