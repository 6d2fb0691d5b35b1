// Putting a file's name in front of an error.
#pragma once

#include <filesystem>

#include "data/support/error.hpp"

namespace osem {

using FilePath = std::filesystem::path;

/// Returns work(). An InputError that it throws is thrown again, starting with the file's name.
template <class Work>
auto about_file(const FilePath& file, Work work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(file.string(), ": ", error.what());
  }
}

}  // namespace osem
