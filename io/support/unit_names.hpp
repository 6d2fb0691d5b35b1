// Units as people spell them in names and headings.
#pragma once

#include <optional>
#include <string_view>

namespace osem {

enum class Dimension { none, length, angle, time };

/// The unit's size in mm, degrees or seconds, if this word in lower case names one, short or in full.
std::optional<double> unit_size(std::string_view word, Dimension dimension);

}  // namespace osem
