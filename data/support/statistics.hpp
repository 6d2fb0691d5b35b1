// Figures of a list of values.
#pragma once

#include <vector>

namespace osem {

/// The value below which this share of them lie; 0 if there are none.
double quantile(std::vector<double> values, double share);

/// The standard deviation of values about 0, which a few large ones do not change.
double robust_spread(std::vector<double> values);

/// To so many decimals, for a message.
double rounded(double value, int decimals = 0);

}  // namespace osem
