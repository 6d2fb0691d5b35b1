// A text file, or a spreadsheet's column, with the path of one scan in each line.
#pragma once

#include <vector>

#include "data/support/file_error.hpp"

namespace osem {

/// Relative paths start at the list's folder. Blank lines, # comments and a title are left out; paths that do not
/// exist are not. Throws InputError, starting with the list's name.
std::vector<FilePath> read_list_file(const FilePath& list);

}  // namespace osem
