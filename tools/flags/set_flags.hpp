// From what a command line, Python and a config file give to a command's options.
#pragma once

#include <map>

#include "tools/flags/command.hpp"

namespace osem {

/// By each flag's key. A switch is true or false. For a flag that takes many, a list may hold its values.
using Values = std::map<std::string, Value>;

/// Sets each flag that was given, and each other one that the config file gives, and records them. Throws InputError
/// for a bad key or value, or if a required flag is in neither.
void set_flags(const Command& command, const Values& given, const std::optional<FilePath>& config);

}  // namespace osem
