// A cache of the few things that were used last.
#pragma once

#include <algorithm>
#include <list>
#include <mutex>

#include "data/support/error.hpp"

namespace osem {

template <class Entry>
class Recent {
 public:
  /// A copy of the entry for which `matches` holds, which `make` makes if need be. Other threads wait meanwhile, so
  /// that nothing is made twice.
  template <class Matches, class Make>
  Entry find(Matches matches, Make make, std::size_t needed_at_once = 1) {
    const std::lock_guard lock(mutex_);
    if (const auto found = std::ranges::find_if(entries_, matches); found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
      return entries_.front();
    }
    if (entries_.size() >= std::max(capacity, needed_at_once)) {
      entries_.pop_back();
    }
    try {
      entries_.push_front(make());
    } catch (const OutOfMemory&) {
      entries_.clear();
      entries_.push_front(make());
    }
    return entries_.front();
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    entries_.clear();
  }

 private:
  static constexpr std::size_t capacity = 8;

  std::mutex mutex_;
  std::list<Entry> entries_;
};

}  // namespace osem
