// From the words on the command line and in a config file to a command's options.
#pragma once

#include <optional>
#include <vector>

#include "data/support/file_error.hpp"
#include "tools/flags/command.hpp"

namespace osem {

/// Sets each flag that was typed, and each other one that the config file gives, and records them. Throws InputError
/// for a bad key or value, or if a required flag is in neither.
void set_flags(const Command& command, const std::vector<GivenFlag>& typed, const std::optional<FilePath>& config);

}  // namespace osem
