#include "recon/run/memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "data/support/error.hpp"
#include "data/support/memory_size.hpp"

namespace osem {
namespace {

constexpr Index kibi = 1024;

Index available_bytes() {
  std::ifstream lines("/proc/meminfo");
  for (std::string name; lines >> name;) {
    if (Index kib = 0; name == "MemAvailable:" && lines >> kib) {
      return kib * kibi;
    }
  }
  return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

}  // namespace

Index free_host_bytes() { return std::min(available_bytes(), control_group_limit()); }

std::string memory_text(Index bytes) {
  constexpr Index most_digits = 10'000;
  Index amount = divide_up(bytes, kibi);
  const char* unit = "KMGT";
  for (; amount >= most_digits && *unit != 'T'; ++unit) {
    amount = divide_up(amount, kibi);
  }
  return text(amount, *unit);
}

std::shared_ptr<void> MemoryGate::enter(Index data_bytes, Index workspace_bytes) {
  std::unique_lock lock(mutex_);
  // In order of arrival, so that small pieces cannot keep a large one out.
  const Index ticket = tickets_++;
  changed_.wait(lock, [&] {
    return ticket == served_ &&
           (data_bytes_ == 0 || data_bytes_ + data_bytes + std::max(workspace_bytes_, workspace_bytes) <= limit_);
  });
  ++served_;
  data_bytes_ += data_bytes;
  workspace_bytes_ = std::max(workspace_bytes_, workspace_bytes);
  changed_.notify_all();
  return {nullptr, [this, data_bytes](void* /*nothing*/) {
            const std::lock_guard leaving(mutex_);
            data_bytes_ -= data_bytes;
            changed_.notify_all();
          }};
}

}  // namespace osem
