// Named values that travel with a file: its voxel size, its units and the settings that made it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>

#include "data/support/index.hpp"

namespace osem {

using Attribute = std::variant<Index, double, std::string>;
using Attributes = std::map<std::string, Attribute>;

/// Both sets; the first wins where they share a name.
inline Attributes merged(Attributes first, const Attributes& second) {
  first.insert(second.begin(), second.end());
  return first;
}

/// Each gives nothing if the attribute is absent, and throws InputError if it is not what is asked for.
std::optional<double> find_number(const Attributes& attributes, const std::string& name);
std::optional<double> find_length(const Attributes& attributes, const std::string& name);

/// For people to read, with this many digits of a real number.
std::string attribute_text(const Attribute& attribute, int digits);

/// Empty if the attribute is absent or a number.
std::string find_text(const Attributes& attributes, const std::string& name);

}  // namespace osem
