#include "data/support/parallel.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "data/support/team.hpp"

namespace osem {
namespace {

struct ThreadState {
  int count = 0;  ///< 0 is the default.
  int index = 0;
  bool is_in_task = false;
};

thread_local ThreadState own_state;

int default_thread_count() {
  constexpr long most = 4096;
  const char* const wish = std::getenv("OMP_NUM_THREADS");
  if (const long count = wish != nullptr ? std::strtol(wish, nullptr, 10) : 0; count > 0) {
    return static_cast<int>(std::min(count, most));
  }
#ifdef CPU_COUNT
  if (cpu_set_t allowed; sched_getaffinity(getpid(), sizeof(allowed), &allowed) == 0) {
    return CPU_COUNT(&allowed);
  }
#endif
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

/// The indices that one thread starts on. No two share a cache line, nor a pair of lines that are fetched together.
struct alignas(128) Stretch {
  std::atomic<Index> next;
  Index end = 0;
};

}  // namespace

void parallel_for(Index count, const std::function<void(Index index)>& task) {
  const auto threads = static_cast<int>(own_state.is_in_task ? 1 : std::clamp<Index>(count, 1, thread_count()));
  std::vector<Stretch> stretches(threads);
  for (int thread = 0; thread < threads; ++thread) {
    stretches[thread].next = count * thread / threads;
    stretches[thread].end = count * (thread + 1) / threads;
  }
  std::mutex failure_mutex;
  std::exception_ptr failure;
  const ThreadState caller = own_state;
  run_with_helpers(threads - 1, [&](int thread) {
    const ThreadState outer =
        std::exchange(own_state, caller.is_in_task ? caller : ThreadState{caller.count, thread, threads > 1});
    for (int turn = 0; turn < threads; ++turn) {
      auto& [next, end] = stretches[(thread + turn) % threads];
      for (Index index = 0; next < end && (index = next++) < end;) {
        try {
          task(index);
        } catch (...) {
          const std::lock_guard lock(failure_mutex);
          failure = std::current_exception();
        }
      }
    }
    own_state = outer;
  });
  if (failure) {
    std::rethrow_exception(failure);
  }
}

void parallel_blocks(Index count, Index block, const std::function<void(Range indices)>& task) {
  parallel_for(divide_up(count, block), [&](Index index) {
    task({index * block, std::min(count, (index + 1) * block)});
  });
}

void set_thread_count(int threads) {
  if (threads > 0) {
    own_state.count = threads;
  }
}

ThreadLimit::ThreadLimit(int threads) : previous_(thread_count()) { set_thread_count(threads); }

ThreadLimit::~ThreadLimit() { set_thread_count(previous_); }

int thread_count() {
  static const int usual = default_thread_count();
  return own_state.count > 0 ? own_state.count : usual;
}

int thread_index() { return own_state.index; }

}  // namespace osem
