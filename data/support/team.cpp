#include "data/support/team.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

namespace osem {
namespace {

/// Wakes one thread. Rings that it has not yet heard count as one.
class alignas(128) Bell {
 public:
  void ring() {
    has_rung_ = true;
    if (is_asleep_) {
      const std::lock_guard lock(mutex_);
      wake_.notify_one();
    }
  }

  /// The next loop usually comes sooner than a sleeping thread could be woken, so it first stays awake for a moment,
  /// in which any other thread may have its processor.
  void wait() {
    constexpr std::chrono::microseconds awake{500};
    const auto start = std::chrono::steady_clock::now();
    while (!has_rung_ && std::chrono::steady_clock::now() - start < awake) {
      std::this_thread::yield();
    }
    if (!has_rung_.exchange(false)) {
      std::unique_lock lock(mutex_);
      is_asleep_ = true;
      wake_.wait(lock, [&] { return has_rung_.exchange(false); });
      is_asleep_ = false;
    }
  }

 private:
  std::atomic<bool> has_rung_ = false;
  std::atomic<bool> is_asleep_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
};

/// Helpers for one caller at a time. They last as long as the process, so a team is never destroyed.
class Team {
 public:
  void run(int helpers, const std::function<void(int)>& work) {
    hire(helpers);
    work_ = &work;
    helpers_ = helpers;
    working_ = open;
    for (int helper = 0; helper < helpers && helper < std::ssize(bells_); ++helper) {
      bells_[helper].ring();
    }
    work(0);
    if (working_.fetch_sub(open) != open) {
      finished_.wait();
    }
  }

 private:
  static constexpr int open = 1 << 30;

  /// If the system refuses a thread, the others do its share.
  void hire(int helpers) {
    auto hired = bells_.size();
    try {
      for (; std::cmp_less(hired, helpers); ++hired) {
        Bell& bell = bells_.emplace_back();
        std::thread(&Team::serve, this, std::ref(bell), static_cast<int>(bells_.size())).detach();
      }
    } catch (const std::exception&) {
      if (bells_.size() > hired) {
        bells_.pop_back();
      }
    }
  }

  bool join() {
    int seen = working_;
    while (seen >= open && !working_.compare_exchange_weak(seen, seen + 1)) {
    }
    return seen >= open;
  }

  [[noreturn]] void serve(Bell& bell, int thread) {
    while (true) {
      bell.wait();
      if (join()) {
        // A helper that wakes late may find a later run, which has no place for it.
        if (thread <= helpers_) {
          (*work_)(thread);
        }
        if (--working_ == 0) {
          finished_.ring();
        }
      }
    }
  }

  Bell finished_;
  std::deque<Bell> bells_;  ///< One for each helper.
  const std::function<void(int)>* work_ = nullptr;
  int helpers_ = 0;
  std::atomic<int> working_ = 0;  ///< The helpers at work, plus `open` while more may join.
};

/// A process's teams. A caller takes the first that is free, and so usually the same one.
struct TeamList {
  Team team;
  std::atomic<bool> is_taken = false;
  std::atomic<TeamList*> rest = nullptr;
};

/// What `link` points to, which is made at the first call.
TeamList& follow(std::atomic<TeamList*>& link) {
  if (link == nullptr) {
    auto made = std::make_unique<TeamList>();
    if (TeamList* none = nullptr; link.compare_exchange_strong(none, made.get())) {
      return *made.release();
    }
  }
  return *link;
}

}  // namespace

void run_with_helpers(int helpers, const std::function<void(int thread)>& work) {
  if (helpers == 0) {
    work(0);
    return;
  }
  static std::atomic<TeamList*> teams;
  [[maybe_unused]] static const int forgets_at_fork = pthread_atfork(nullptr, nullptr, [] { teams = nullptr; });
  TeamList* own = &follow(teams);
  while (own->is_taken.exchange(true)) {
    own = &follow(own->rest);
  }
  own->team.run(helpers, work);
  own->is_taken = false;
}

}  // namespace osem
