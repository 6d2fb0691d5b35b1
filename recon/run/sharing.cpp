#include "recon/run/sharing.hpp"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "data/support/parallel.hpp"

namespace osem {
namespace {

/// Runs this rank's items, and hands their parcels to the calling thread one at a time.
class WorkerPool {
 public:
  WorkerPool(const SharedWork& shared, const RankPlace& place, Index count)
      : shared_(shared), next_(place.rank), step_(place.ranks) {
    for (Index worker = 0; worker < count; ++worker) {
      threads_.emplace_back([this, threads = thread_count()] {
        const ThreadLimit limit(threads);
        run();
      });
    }
  }
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool() {
    change([&] { stopped_ = true; });
  }

  /// Gives a parcel to `take`, if one comes within this time. Rethrows a worker's exception.
  bool pass(std::chrono::milliseconds patience, const std::function<void(Parcel)>& take) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, patience, [&] { return offered_ != nullptr || failure_; })) {
      return false;
    }
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    Parcel parcel = std::move(*offered_);
    lock.unlock();
    take(std::move(parcel));
    change([&] { offered_ = nullptr; });
    return true;
  }

 private:
  template <class Change>
  void change(Change apply) {
    const std::lock_guard lock(mutex_);
    apply();
    changed_.notify_all();
  }

  void run() {
    try {
      std::unique_lock lock(mutex_);
      while (!stopped_ && next_ < shared_.items) {
        const Index item = std::exchange(next_, next_ + step_);
        lock.unlock();
        Parcel parcel = shared_.work(item);
        parcel.item = item;
        lock.lock();
        changed_.wait(lock, [&] { return stopped_ || offered_ == nullptr; });
        if (!stopped_) {
          offered_ = &parcel;
          changed_.notify_all();
          changed_.wait(lock, [&] { return stopped_ || offered_ != &parcel; });
        }
      }
    } catch (...) {
      change([&] {
        failure_ = failure_ ? failure_ : std::current_exception();
        stopped_ = true;
      });
    }
  }

  const SharedWork& shared_;
  Index next_;
  Index step_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Parcel* offered_ = nullptr;
  std::exception_ptr failure_;
  bool stopped_ = false;
  std::vector<std::jthread> threads_;  ///< Last, so that they are joined before the rest is destroyed.
};

}  // namespace

void share(const Ranks& ranks, const SharedWork& shared) {
  const RankPlace& place = ranks.place();
  const Index own = divide_up(std::max<Index>(0, shared.items - place.rank), place.ranks);
  if (place.ranks == 1 && std::min(shared.workers, own) <= 1) {
    for (Index item = 0; item < shared.items; ++item) {
      Parcel parcel = shared.work(item);
      parcel.item = item;
      shared.collect(std::move(parcel));
    }
    return;
  }
  WorkerPool workers(shared, place, std::min(shared.workers, own));
  const std::function<void(Parcel)> take =
      ranks.is_first() ? shared.collect : [&](const Parcel& parcel) { ranks.send(parcel); };
  // Other ranks' parcels have to be polled for.
  const std::chrono::milliseconds patience(ranks.is_first() && place.ranks > 1 ? 1 : 1000);
  for (Index left = ranks.is_first() ? shared.items : own; left > 0;) {
    if (std::optional<Parcel> parcel = ranks.is_first() ? ranks.receive() : std::nullopt) {
      take(std::move(*parcel));
      --left;
    } else if (workers.pass(patience, take)) {
      --left;
    }
  }
}

}  // namespace osem
