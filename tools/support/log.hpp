// Messages on standard error, one line each.
#pragma once

#include <string>
#include <vector>

#include "data/checks.hpp"
#include "data/support/error.hpp"
#include "data/support/words.hpp"

namespace osem::log {

void show_from(Level level);
bool shows(Level level);
void write(Level level, const std::string& message);
/// For what concerns the whole process: no Recording sees it.
void announce(Level level, const std::string& message);

/// Draws a line on a terminal, which the next message or status replaces. An empty one only erases.
void status(const std::string& line);

struct Message {
  Level level;
  std::string words;
};

/// While it lives, it gets what its thread writes, at every level, and the log does not.
class Recording {
 public:
  Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  [[nodiscard]] const std::vector<Message>& messages() const { return messages_; }
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  friend void write(Level level, const std::string& message);

  Recording* outer_;
  std::vector<Message> messages_;
};

/// Checks whose messages are logged.
Checks checks(std::vector<Check> accepted = {});

/// The library names a setting in braces, as in {voxel_size}. Here that becomes the flag, --voxel-size.
std::string with_flags(const std::string& message);

template <class... Parts>
void detail(const Parts&... parts) {
  write(Level::detail, text(parts...));
}

template <class... Parts>
void info(const Parts&... parts) {
  write(Level::info, text(parts...));
}

template <class... Parts>
void warning(const Parts&... parts) {
  write(Level::warning, text(parts...));
}

}  // namespace osem::log
