#include "tools/support/signals.hpp"

#include <unistd.h>

#include <csignal>
#include <mutex>
#include <thread>

#include "io/output/claim.hpp"
#include "tools/support/log.hpp"

namespace osem {
namespace {

std::mutex action_mutex;
std::function<void()> last_action;

void die_of_next(sigset_t signals) {
  int number = 0;
  sigwait(&signals, &number);
  // From here on, a second signal ends the process without waiting.
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  action_mutex.lock();
  try {
    if (last_action) {
      last_action();
    }
  } catch (const std::exception& error) {
    log::announce(Level::error, error.what());
  }
  abandon_claims();
  log::status("");
  raise(number);
  constexpr int killed_by_signal = 128;
  _exit(killed_by_signal + number);  // A container's first process does not die of its own signals.
}

}  // namespace

void watch_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (struct sigaction now{}; sigaction(number, nullptr, &now) == 0 && now.sa_handler != SIG_IGN) {
      sigaddset(&signals, number);
    }
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread(die_of_next, signals).detach();
}

BeforeDying::BeforeDying(std::function<void()> action) {
  const std::lock_guard lock(action_mutex);
  last_action = std::move(action);
}

BeforeDying::~BeforeDying() {
  const std::lock_guard lock(action_mutex);
  last_action = nullptr;
}

}  // namespace osem
