// Paths that a user writes in a config file or a list, where no shell helps.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "io/support/input_file.hpp"

namespace osem {

/// A relative name starts at the folder of the file that holds it, and ~/ at the home folder. Backslashes separate
/// folders, as on Windows, unless a file has them in its name.
inline FilePath named_path(const FilePath& holder, std::string name) {
  if (!is_there(holder.parent_path() / name)) {
    std::ranges::replace(name, '\\', '/');
  }
  const char* home = std::getenv("HOME");
  return name.starts_with("~/") && home != nullptr ? FilePath(home) / name.substr(2) : holder.parent_path() / name;
}

}  // namespace osem
