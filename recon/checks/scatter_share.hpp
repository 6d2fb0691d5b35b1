// Whether an estimate of scatter and randoms leaves any counts for the image.
#pragma once

#include <cmath>
#include <string>

#include "data/checks.hpp"

namespace osem {

/// `estimate` names its source, such as "/additive". Both totals are over the same bins.
inline Finding check_scatter_share(const std::string& estimate, double scatter, double counts) {
  constexpr double doubtful_share = 0.9;
  const double share = counts > 0 ? scatter / counts : 0;
  const std::string words = text(estimate, " is ", std::round(100 * share), " % of the counts");
  if (share > 1) {
    return refusal(Check::scatter, words,
                   ", which leaves nothing for the image: give scatter in the scan's own counts");
  }
  if (share > doubtful_share) {
    return doubt(Check::scatter, words, ", so a small error in it is a large one in the image: check its scale");
  }
  return passed(Check::scatter, words);
}

}  // namespace osem
