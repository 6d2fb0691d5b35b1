// Sharing a list of items among ranks, and on each rank among a few threads, called workers. While one worker computes,
// others read and write.
#pragma once

#include "recon/run/ranks.hpp"

namespace osem {

struct SharedWork {
  Index items = 0;
  Index workers = 1;
  /// Called on a worker. It need not set the parcel's item.
  std::function<Parcel(Index item)> work;
  /// Called on the first rank's calling thread, in the order of arrival. The parcel's worker waits for it.
  std::function<void(Parcel parcel)> collect;
};

/// Every rank calls it. Item i goes to rank i mod ranks. After an exception no more items start, and it is rethrown.
void share(const Ranks& ranks, const SharedWork& shared);

}  // namespace osem
