// How much of a nuclide is left.
#pragma once

namespace osem {

/// The mean activity during [start, start + duration], as a share of that at time 0. `start_s` may be negative.
/// Throws InputError if the times are so many half-lives apart that they must be wrong.
double decay_factor(double half_life_s, double start_s, double duration_s = 0);

}  // namespace osem
