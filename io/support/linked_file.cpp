#include "io/support/linked_file.hpp"

#include <algorithm>
#include <cstdlib>

#include "data/support/words.hpp"

namespace osem {

std::vector<FilePath> folders_of(const FilePath& holder) {
  std::vector<FilePath> folders{holder.parent_path()};
  if (std::error_code error; is_symlink(holder, error) && exists(holder, error)) {
    folders.push_back(canonical(holder).parent_path());
  }
  return folders;
}

bool is_within_reach(const FilePath& holder, const FilePath& target) {
  std::vector<FilePath> folders = folders_of(holder);
  const char* allowed = std::getenv("OSEM_DATA_FOLDERS");
  std::ranges::copy(fields_of(allowed != nullptr ? allowed : "", ":"), std::back_inserter(folders));
  std::error_code error;
  const FilePath real = canonical(target, error);
  return std::ranges::any_of(folders, [&](const FilePath& folder) {
    const FilePath top = canonical(folder / ".", error);
    return !top.empty() && std::mismatch(top.begin(), top.end(), real.begin(), real.end()).first == top.end();
  });
}

void check_linked_file(const FilePath& holder, const FilePath& target) {
  std::error_code error;
  if (!exists(target, error)) {
    return;
  }
  if (!is_regular_file(target, error)) {
    throw InputError("points at ", target.string(), ", which is ",
                     is_directory(target, error) ? "a folder" : "a pipe or a device",
                     ": make it name a regular file beside it");
  }
  if (!is_within_reach(holder, target)) {
    throw InputError("points at ", canonical(target, error).string(),
                     ", which is outside its own folder: put the two files together or, if you trust them, set "
                     "OSEM_DATA_FOLDERS to that file's folder");
  }
}

}  // namespace osem
