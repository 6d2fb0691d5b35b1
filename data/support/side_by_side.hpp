// A few long tasks at once, each on a thread of its own, so that each can still have parallel loops.
// Only those that Checks::in_order starts may say anything: messages from the others would be out of order, or lost.
#pragma once

#include <future>
#include <utility>

#include "data/support/parallel.hpp"

namespace osem {

/// Starts the task now if `is_ahead` and there is a thread to spare. Otherwise it runs when its result is asked for.
template <class Task>
auto started(Task task, bool is_ahead) {
  const int threads = thread_count();
  return std::async(is_ahead && threads > 1 ? std::launch::async | std::launch::deferred : std::launch::deferred,
                    [threads, own = std::move(task)] {
                      const ThreadLimit limit(threads);
                      return own();
                    });
}

/// Calls task(index) for each index below `count`, at most `at_once` at a time. If tasks throw, later ones may not be
/// called, and the exception of the lowest index is rethrown.
void side_by_side(Index count, Index at_once, const std::function<void(Index index)>& task);

}  // namespace osem
