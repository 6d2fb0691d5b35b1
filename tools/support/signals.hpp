// Ending at once, and tidily, on SIGINT, SIGTERM and SIGHUP.
#pragma once

#include <functional>

namespace osem {

/// Call it before any thread is started. On one of those signals, temporary files are removed and the process dies of
/// it. A signal that is being ignored, as under nohup, stays ignored.
void watch_signals();

/// While it lives, `action` runs first, on another thread. There is one at a time.
class BeforeDying {
 public:
  explicit BeforeDying(std::function<void()> action);
  BeforeDying(const BeforeDying&) = delete;
  BeforeDying& operator=(const BeforeDying&) = delete;
  ~BeforeDying();
};

}  // namespace osem
