#include "data/support/moments.hpp"

#include <cmath>

#include "data/support/parallel.hpp"
#include "data/support/validity.hpp"

namespace osem {
namespace {

/// Fewer elements than this take less time than waking the threads.
constexpr Index threaded_size = Index{1} << 15;

}  // namespace

void RunningMoments::add(std::span<const float> values) {
  const Index size = std::ssize(means_);
  check_size("a replicate", values.size(), size);
  const double share = 1 / static_cast<double>(++count_);
  parallel_blocks(size, threaded_size, [&](Range block) {
    for (Index index = block.begin; index < block.end; ++index) {
      const double distance = values[index] - means_[index];
      means_[index] += distance * share;
      squares_[index] += distance * (values[index] - means_[index]);
    }
  });
}

Buffer<float> RunningMoments::standard_deviations() const {
  if (count_ < 2) {
    throw InputError("a standard deviation needs 2 or more replicates, but there are ", count_);
  }
  const Index size = std::ssize(means_);
  Buffer<float> deviations(size);
  parallel_blocks(size, threaded_size, [&](Range block) {
    for (Index index = block.begin; index < block.end; ++index) {
      deviations[index] = static_cast<float>(std::sqrt(squares_[index] / static_cast<double>(count_ - 1)));
    }
  });
  return deviations;
}

}  // namespace osem
