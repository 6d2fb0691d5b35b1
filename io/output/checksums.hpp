// Telling whether an input is the one that an earlier run used.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "io/output/run_inputs.hpp"
#include "io/support/hash.hpp"

namespace osem {

/// Reads each input once. Several threads may share it.
class Checksums {
 public:
  /// Of a lone file, what `xxhsum -H2` prints. That of a folder, or of a file that names others, covers them all.
  /// Throws InputError, starting with the file's name.
  std::string of(const FilePath& file_or_folder);
  std::string of(const RunInputs::Input& input);

 private:
  struct Entry {
    std::mutex mutex;
    std::string checksum;
  };

  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace osem
