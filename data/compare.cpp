#include "data/compare.hpp"

#include <cmath>
#include <limits>
#include <vector>

#include "data/support/validity.hpp"

namespace osem {

double worst_slice_error(std::span<const float> got, std::span<const float> want, Index slices) {
  check_size("the compared array", got.size(), static_cast<Index>(want.size()));
  const Index slice_size = static_cast<Index>(want.size()) / slices;
  std::vector<double> distances(slices);
  std::vector<double> norms(slices);
  for (Index slice = 0; slice < slices; ++slice) {
    for (Index index = slice * slice_size; index < (slice + 1) * slice_size; ++index) {
      const double wanted = want[index];
      distances[slice] += (got[index] - wanted) * (got[index] - wanted);
      norms[slice] += wanted * wanted;
    }
    if (!std::isfinite(distances[slice])) {
      return std::numeric_limits<double>::infinity();
    }
  }
  const double largest_norm = std::sqrt(std::ranges::max(norms));
  const double smallest_norm = largest_norm > 0 ? 1e-6 * largest_norm : 1;
  double worst = 0;
  for (Index slice = 0; slice < slices; ++slice) {
    worst = std::max(worst, std::sqrt(distances[slice]) / std::max(std::sqrt(norms[slice]), smallest_norm));
  }
  return worst;
}

}  // namespace osem
