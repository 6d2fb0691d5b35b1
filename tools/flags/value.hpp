// What a user gave for a setting: words on a command line, or typed values in a config file or from Python.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "data/input.hpp"

namespace osem {

struct Value {
  using List = std::vector<Value>;

  template <class Kind>
  [[nodiscard]] const Kind* get() const {
    return std::get_if<Kind>(&held);
  }

  /// As it would be typed, with this between the parts of a list. An input in memory gives its name.
  [[nodiscard]] std::string word(char separator = ',') const;
  /// Finite; or nothing.
  [[nodiscard]] std::optional<double> number() const;
  [[nodiscard]] std::optional<Index> whole() const;
  /// A list's items, or what the separator parts in a word; or else just this.
  [[nodiscard]] List parts(char separator = ',') const;

  std::variant<std::string, bool, Index, double, List, ScanInput, VolumeInput, TablesInput> held;
};

/// A flag or a positional argument, as an output records it.
struct GivenFlag {
  std::string name;                  ///< Its key in a config file, such as "iterations" or "scan".
  std::vector<std::string> words{};  ///< None for a switch.
  bool is_path = false;

  bool operator==(const GivenFlag&) const = default;
};

}  // namespace osem
