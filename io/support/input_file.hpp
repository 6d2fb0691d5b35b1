// Opening a file that the user named.
#pragma once

#include <fstream>

#include "data/support/file_error.hpp"

namespace osem {

/// Throws InputError, with the cause but without the name, unless this is a readable file that holds something.
std::ifstream open_input(const FilePath& file);

}  // namespace osem
