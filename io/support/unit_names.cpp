#include "io/support/unit_names.hpp"

#include <array>
#include <numbers>

namespace osem {
namespace {

struct UnitName {
  Dimension dimension;
  double size;
  std::array<std::string_view, 4> spellings;
};

constexpr std::array unit_spellings{
    UnitName{Dimension::length, 1e-3, {"um", "micron", "micrometre", "micrometer"}},
    UnitName{Dimension::length, 1, {"mm", "millimetre", "millimeter"}},
    UnitName{Dimension::length, 10, {"cm", "centimetre", "centimeter", "zentimeter"}},
    UnitName{Dimension::length, 25.4, {"inch", "inches"}},
    UnitName{Dimension::length, 1000, {"m", "metre", "meter"}},
    UnitName{Dimension::angle, 1, {"deg", "degree"}},
    UnitName{Dimension::angle, 180 / std::numbers::pi, {"rad", "radian"}},
    UnitName{Dimension::time, 1e-3, {"ms", "msec", "millisecond"}},
    UnitName{Dimension::time, 1, {"s", "sec", "second"}},
    UnitName{Dimension::time, 60, {"min", "minute"}},
    UnitName{Dimension::time, 3600, {"h", "hr", "hour"}},
    UnitName{Dimension::time, 86400, {"day"}},
};

}  // namespace

std::optional<double> unit_size(std::string_view word, Dimension dimension) {
  const std::string_view singular = word.size() > 2 && word.ends_with('s') ? word.substr(0, word.size() - 1) : word;
  for (const UnitName& unit : unit_spellings) {
    for (const std::string_view spelling : unit.spellings) {
      if (unit.dimension == dimension && !word.empty() && (spelling == word || spelling == singular)) {
        return unit.size;
      }
    }
  }
  return std::nullopt;
}

}  // namespace osem
