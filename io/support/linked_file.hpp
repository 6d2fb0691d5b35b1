// A file that another file points at. Its name comes from whoever made that one, and not from the user, so it must not
// lead to the user's other files or to a device.
#pragma once

#include <vector>

#include "data/support/file_error.hpp"

namespace osem {

/// Where relative names start: the holder's folder and, if the holder is a symbolic link, its target's.
std::vector<FilePath> folders_of(const FilePath& holder);

/// Whether the target, once symbolic links are followed, is in or below one of those folders, or one of those that the
/// environment variable OSEM_DATA_FOLDERS lists.
bool is_within_reach(const FilePath& holder, const FilePath& target);

/// Throws InputError, without the holder's name, unless a target that exists is a regular file within reach.
void check_linked_file(const FilePath& holder, const FilePath& target);

}  // namespace osem
