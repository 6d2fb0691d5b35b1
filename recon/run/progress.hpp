// Sharing out a job's progress among its parts.
#pragma once

#include <functional>
#include <utility>

namespace osem {

/// Is told each further share of the work that is done. The shares add up to 1. Any thread may call it.
using Advance = std::function<void(double share)>;

/// For a part of the work, which is this share of the whole. The whole may be empty.
inline Advance part_of(const Advance& whole, double share) {
  return [whole, share](double done) { whole ? whole(done * share) : void(); };
}

/// For work that reports how far it is, from 0 to 1.
inline std::function<void(double fraction)> by_fractions(const Advance& advance) {
  return [own = part_of(advance, 1), last = 0.0](double fraction) mutable {
    own(fraction - std::exchange(last, fraction));
  };
}

}  // namespace osem
