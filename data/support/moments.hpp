// The mean and standard deviation of each element over many arrays, which come one at a time (Welford's method).
#pragma once

#include <span>

#include "data/support/buffer.hpp"
#include "data/support/index.hpp"

namespace osem {

/// Takes 16 bytes an element, however many arrays are added. The thread count changes no bit.
class RunningMoments {
 public:
  explicit RunningMoments(Index size) : means_(size, 0.0), squares_(size, 0.0) {}

  void add(std::span<const float> values);

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] std::span<const double> means() const { return means_; }
  /// With count() - 1 as the variance's divisor. Throws InputError before the second array.
  [[nodiscard]] Buffer<float> standard_deviations() const;

 private:
  Index count_ = 0;
  Buffer<double> means_;
  Buffer<double> squares_;  ///< The sums of squared distances from the means.
};

}  // namespace osem
