// Config files, in TOML: one `key = value` for each flag.
#pragma once

#include <string>
#include <vector>

#include "data/support/file_error.hpp"
#include "data/support/index.hpp"
#include "tools/flags/value.hpp"

namespace osem {

struct ConfigEntry {
  std::string key;  ///< As it was written.
  Index line = 0;
  Value value{};
};

/// In the file's order. Throws InputError, without the file's name.
std::vector<ConfigEntry> read_config(const FilePath& file);

/// A config file that gives these very words again.
std::string config_text(const std::vector<GivenFlag>& flags);

}  // namespace osem
