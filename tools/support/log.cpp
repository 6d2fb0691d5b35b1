#include "tools/support/log.hpp"

#include <algorithm>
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
Level least_shown = Level::info;

void draw_status(const std::string& line) {
  if (std::exchange(status_is_drawn, !line.empty()) || !line.empty()) {
    std::cerr << "\r\x1b[K" + line;
  }
}

}  // namespace

void show_from(Level level) { least_shown = level; }

bool shows(Level level) { return level >= least_shown; }

void write(Level level, const std::string& message) {
  if (innermost_recording != nullptr) {
    innermost_recording->messages_.push_back({level, with_flags(message)});
  } else {
    announce(level, message);
  }
}

void announce(Level level, const std::string& message) {
  if (!shows(level)) {
    return;
  }
  const std::string line = (level == Level::warning ? "warning: " : "") + printable(with_flags(message));
  const std::lock_guard lock(terminal_mutex);
  draw_status("");
  std::cerr << line + "\n";
}

void status(const std::string& line) {
  const std::lock_guard lock(terminal_mutex);
  draw_status(line);
}

Recording::Recording() : outer_(std::exchange(innermost_recording, this)) {}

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
