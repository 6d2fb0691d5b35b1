// A raw file does not say what its bytes are, but values read with the wrong type or byte order leave marks.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "io/raw/raw.hpp"

namespace osem {

struct Misreading {
  std::string mark;  ///< Such as "1 value in every 2 is next to nothing".
  RawFile likelier;
};

/// Nothing unless the values have such a mark, and those of another reading have none. `fits` says whether the file may
/// hold so many values. Throws InputError, starting with the file's name.
std::optional<Misreading> find_misreading(const RawFile& file, const std::function<bool(Index values)>& fits);

}  // namespace osem
