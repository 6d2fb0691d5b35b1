#include "data/acquisition.hpp"

#include <utility>

namespace osem {

Acquisition only_stacks(Acquisition acquisition, Range windows, Range time_slots) {
  acquisition.windows = {acquisition.windows.begin() + windows.begin, acquisition.windows.begin() + windows.end};
  if (time_slots.size() == acquisition.time_slots) {
    return acquisition;
  }
  const std::vector<double> shares = std::exchange(acquisition.slot_shares, {});
  const Index views = std::ssize(acquisition.view_duration_s);
  for (Index view = 0; view < views && std::ssize(shares) == acquisition.time_slots * views; ++view) {
    acquisition.view_duration_s[view] *= shares[time_slots.begin * views + view];
  }
  acquisition.time_slots = 1;
  return acquisition;
}

}  // namespace osem
