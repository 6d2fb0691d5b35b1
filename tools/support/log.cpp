// The only file that includes spdlog, which is slow to compile.
#include "tools/support/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <iostream>
#include <mutex>
#include <utility>
#include "data/support/words.hpp"

namespace osem::log {
namespace {

thread_local Recording* innermost_recording = nullptr;

std::mutex terminal_mutex;
bool status_is_drawn = false;

void draw_status(const std::string& line) {
  if (std::exchange(status_is_drawn, !line.empty()) || !line.empty()) {
    std::cerr << "\r\x1b[K" + line;
  }
}

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("osem", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%v");
    return made;
  }();
  return instance;
}

spdlog::level::level_enum library_level(Level level) {
  switch (level) {
    case Level::detail:
      return spdlog::level::debug;
    case Level::info:
      return spdlog::level::info;
    case Level::warning:
      return spdlog::level::warn;
    default:
      return spdlog::level::err;
  }
}

}  // namespace

void set_verbosity(Verbosity verbosity) {
  const Level usual = verbosity == Verbosity::quiet ? Level::warning : Level::info;
  logger().set_level(library_level(verbosity == Verbosity::verbose ? Level::detail : usual));
}

bool shows(Level level) { return logger().should_log(library_level(level)); }

void write(Level level, const std::string& message) {
  for (Recording* recording = innermost_recording; recording != nullptr; recording = recording->outer_) {
    recording->messages_.push_back({level, with_flags(message)});
    if (recording->mode_ == Recording::Mode::withhold) {
      return;
    }
  }
  announce(level, message);
}

void announce(Level level, const std::string& message) {
  if (!shows(level)) {
    return;
  }
  const std::string line = (level == Level::warning ? "warning: " : "") + printable(with_flags(message));
  const std::lock_guard lock(terminal_mutex);
  draw_status("");
  logger().log(library_level(level), spdlog::string_view_t(line));
}

void status(const std::string& line) {
  const std::lock_guard lock(terminal_mutex);
  draw_status(line);
}

Recording::Recording(Mode mode) : mode_(mode), outer_(std::exchange(innermost_recording, this)) {}

Recording::~Recording() { innermost_recording = outer_; }

std::vector<std::string> Recording::warnings() const {
  std::vector<std::string> found;
  for (const Message& message : messages_) {
    if (message.level == Level::warning && std::ranges::find(found, message.words) == found.end()) {
      found.push_back(message.words);
    }
  }
  return found;
}

Checks checks(std::vector<Check> accepted) { return Checks(std::move(accepted), write); }

std::string with_flags(const std::string& message) {
  std::string worded;
  std::size_t done = 0;
  for (std::size_t open = message.find('{'); open != std::string::npos; open = message.find('{', open + 1)) {
    const std::size_t close = message.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", open + 1);
    // Anything that touches the braces makes them part of a file's name.
    if (close != std::string::npos && close > open + 1 && message[close] == '}' &&
        (open == 0 || std::strchr(" (\n", message[open - 1]) != nullptr) &&
        std::strchr(" ,;:)'`\n", message[close + 1]) != nullptr) {
      worded +=
          message.substr(done, open - done) + "--" + replaced(message.substr(open + 1, close - open - 1), "_", "-");
      done = close + 1;
    }
  }
  return worded + message.substr(done);
}

}  // namespace osem::log
