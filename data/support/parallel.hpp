// Loops that threads share.
#pragma once

#include <functional>

#include "data/support/index.hpp"

namespace osem {

/// Calls task(index) for each index below `count`, in any order. If tasks throw, one of their exceptions is rethrown.
/// Each thread starts on its own stretch of the indices, so loops over the same data find it in the same cache, and
/// then helps the others. A loop within a task runs on that task's thread alone.
void parallel_for(Index count, const std::function<void(Index index)>& task);

/// The same for work that is short for each index: a task gets up to `block` indices.
void parallel_blocks(Index count, Index block, const std::function<void(Range indices)>& task);

/// The calling thread's parallel loops use this many threads from now on. 0 changes nothing.
void set_thread_count(int threads);

/// The same while it lives. It then restores the count.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads);
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit();

 private:
  int previous_;
};

/// The most threads that the calling thread's next parallel loop will use. It starts as OMP_NUM_THREADS, or as the
/// number of processors that the process may run on.
int thread_count();
/// Inside a task, which of those threads this is.
int thread_index();

}  // namespace osem
