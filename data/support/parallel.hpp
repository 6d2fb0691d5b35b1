// Loops over OpenMP's threads, for work that may throw.
#pragma once

#include <functional>

#include "data/support/index.hpp"

namespace osem {

/// Calls task(index) for each index below `count`, in any order. If tasks throw, one of their exceptions is rethrown.
void parallel_for(Index count, const std::function<void(Index index)>& task);

/// While it lives, the calling thread's parallel loops use this many threads. 0 changes nothing.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads);
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit();

 private:
  int previous_;
};

/// How many threads the calling thread's next parallel loop will use.
int thread_count();
/// Inside a task, which of those threads this is.
int thread_index();

}  // namespace osem
