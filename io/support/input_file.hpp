// A file that the user named, open for reading. Errors are InputError, without its name.
#pragma once

#include <cstdio>
#include <memory>

#include "data/support/file_error.hpp"
#include "data/support/index.hpp"

namespace osem {

/// Any number of threads may read at once.
class InputFile {
 public:
  /// Throws, with the cause, unless this is a readable file that holds something.
  explicit InputFile(FilePath path);

  [[nodiscard]] const FilePath& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return fileno(file_.get()); }
  /// When it was opened.
  [[nodiscard]] Index size() const { return size_; }
  /// Fewer only at the end of the file.
  [[nodiscard]] std::string read(Index offset, Index bytes) const;

 private:
  FilePath path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  Index size_ = 0;
};

/// False too if that cannot be told.
inline bool is_there(const FilePath& path) {
  std::error_code error;
  return exists(path, error);
}

}  // namespace osem
