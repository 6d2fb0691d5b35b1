// Opening an object that may be in other files: behind links, in external storage, or as a virtual dataset.
// The library would open any file that a name leads to, and would read zeros where one is missing. So every name is
// checked here first, by the rule in io/support/linked_file.hpp. Errors are InputError, without the first file's name.
#pragma once

#include <set>

#include "data/support/file_error.hpp"
#include "io/hdf5/handle.hpp"

namespace osem::hdf5 {

/// For reading.
Handle open_file(const FilePath& file);

/// The group or dataset at this path in an open file. Each other file that it needs is added to `linked`.
Handle open_object(hid_t file, const std::string& path, std::set<FilePath>& linked);

}  // namespace osem::hdf5
