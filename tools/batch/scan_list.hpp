// Which scans a batch has, and what their images are called.
#pragma once

#include <string>
#include <vector>

#include "data/support/file_error.hpp"
#include "data/support/index.hpp"
#include "tools/flags/value.hpp"

namespace osem {

struct ListedScan {
  FilePath file;
  std::string stem;  ///< Its name without its ending.
};

struct ScanList {
  std::vector<ListedScan> scans{};
  std::vector<FilePath> folders{};  ///< Those that were searched.
};

/// The scans that these files, folders and list files name, in that order, and each once. folder_scans.hpp says which
/// of a folder's files count; those that flags name are the `other_files`. Files that cannot be read stay in, to be
/// reported in their turn. Throws InputError if there are none, or if two have one stem.
ScanList list_scans(const std::vector<FilePath>& sources, const std::vector<FilePath>& other_files,
                    const FilePath& output_folder);

/// One of `count` processes that take turns over the list.
struct Shard {
  Index index = 0;
  Index count = 1;
};

Shard parse_shard(const Value& value);  ///< I/N

}  // namespace osem
