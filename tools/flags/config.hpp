// Config files, in TOML: one `key = value` for each flag.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/support/file_error.hpp"
#include "data/support/index.hpp"
#include "tools/flags/given_flag.hpp"

namespace osem {

struct ConfigEntry {
  std::string key;  ///< As it was written.
  Index line = 0;
  std::vector<std::string> words{};  ///< As on a command line: one, or one for each value of an array.
  bool is_nested = false;            ///< The array holds arrays, each of which is one word with commas.
  std::optional<bool> truth{};       ///< If the value is true or false.
};

/// In the file's order. Throws InputError, without the file's name.
std::vector<ConfigEntry> read_config(const FilePath& file);

/// A config file that gives these very words again.
std::string config_text(const std::vector<GivenFlag>& flags);

}  // namespace osem
