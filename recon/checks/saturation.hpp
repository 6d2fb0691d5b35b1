// Counts that met the ceiling of the integers that held them, and stopped there or wrapped round to 0.
#pragma once

#include "data/checks.hpp"
#include "data/scan.hpp"

namespace osem {

/// A ceiling is 2^n - 1 for 8 to 16 bits, times the step between the values if they were rescaled; or, among
/// noisy counts, any whole number from 999 up.
class Saturation {
 public:
  /// Adds some lines of `bins` counts. Dead bins are left out.
  void add(const ScanSpans& piece, Index bins);

  [[nodiscard]] Finding finding() const;

 private:
  float highest_ = 0;
  Index ceiling_ = 0;      ///< The integer that the highest count stands for, if that is a ceiling.
  Index at_highest_ = 0;   ///< Bins.
  Index just_below_ = 0;   ///< Bins at the four values below the ceiling.
  Index longest_run_ = 0;  ///< Of adjacent bins at the ceiling.
  Index overflowed_ = 0;   ///< Bins near the least of signed 16 bits, beside others near the most.
  Index craters_ = 0;      ///< Lines in which the counts fall by over half of 8 or 16 bits, and as steeply rise again.
};

}  // namespace osem
