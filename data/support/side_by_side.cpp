#include "data/support/side_by_side.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <vector>

namespace osem {

void side_by_side(Index count, Index at_once, const std::function<void(Index index)>& task) {
  std::vector<std::exception_ptr> failures(count);
  std::atomic<Index> next = 0;
  const auto work = [&] {
    for (Index index = next++; index < count; index = next++) {
      try {
        task(index);
      } catch (...) {
        failures[index] = std::current_exception();
        next = count;
      }
    }
  };
  std::vector<std::future<void>> others;
  while (std::ssize(others) + 1 < std::min({count, at_once, Index{thread_count()}})) {
    others.push_back(started(work, true));
  }
  work();
  std::ranges::for_each(others, &std::future<void>::wait);
  for (const std::exception_ptr& failure : failures) {
    if (failure) {
      std::rethrow_exception(failure);
    }
  }
}

}  // namespace osem
