// What the value types require of their values.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/support/error.hpp"
#include "data/support/index.hpp"

namespace osem {

/// The lowest index whose value is bad.
template <class T, class Predicate>
std::optional<Index> find_bad(std::span<const T> values, Predicate is_bad) {
  // This has no early exit, so it vectorises; the search runs only on bad input.
  int any = 0;
  for (const T value : values) {
    any |= static_cast<int>(is_bad(value));
  }
  if (any == 0) {
    return std::nullopt;
  }
  return std::find_if(values.begin(), values.end(), is_bad) - values.begin();
}

/// Infinity and NaN are allowed: like 0, they mark a dead bin.
inline bool is_bad_normalization(float value) { return value < 0 && std::isfinite(value); }

/// An element as users know it, such as "/U[12, 40, 7]".
inline std::string element_name(const std::string& array, Index flat_index, const std::vector<Index>& shape) {
  std::string indices;
  for (auto size = std::rbegin(shape); size != std::rend(shape); ++size) {
    indices = text(flat_index % *size, indices.empty() ? "" : ", ", indices);
    flat_index /= *size;
  }
  return text(array, "[", indices, "]");
}

inline void check_size(const std::string& array, std::size_t size, Index expected) {
  if (static_cast<Index>(size) != expected) {
    throw InputError(array, " has ", size, " values but its shape needs ", expected);
  }
}

inline void check_count(const std::string& what, Index count, Index limit) {
  if (count < 1 || count > limit) {
    throw InputError("there are ", count, " ", what, "; osem takes from 1 to ", limit);
  }
}

}  // namespace osem
