// How much memory there is, and holding work back until there is room for it.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>

#include "data/support/index.hpp"

namespace osem {

/// What the host can give without swapping, within the limits of this process's control groups.
Index free_host_bytes();

/// Rounded up, as `memory_limit` takes it: 512M.
std::string memory_text(Index bytes);

/// Admits pieces of work while their data, and the largest workspace so far, stay within a limit.
class MemoryGate {
 public:
  explicit MemoryGate(Index limit) : limit_(limit) {}

  /// Waits for room, or until it is alone. The room is free again when the result is destroyed.
  [[nodiscard]] std::shared_ptr<void> enter(Index data_bytes, Index workspace_bytes);

 private:
  Index limit_;
  Index data_bytes_ = 0;
  Index workspace_bytes_ = 0;
  Index tickets_ = 0;
  Index served_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace osem
