// A temporary folder, which is removed with all that it holds.
#pragma once

#include <unistd.h>

#include <fstream>

#include "data/support/file_error.hpp"

namespace osem {

struct ScratchFolder {
  explicit ScratchFolder(const char* name = "test")
      : path(std::filesystem::temp_directory_path() / text("osem-", name, "-", getpid())) {
    create_directory(path);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    remove_all(path, ignored);
  }

  [[nodiscard]] FilePath write(const std::string& name, std::string_view content) const {
    create_directories((path / name).parent_path());
    std::ofstream(path / name, std::ios::binary) << content;
    return path / name;
  }
  [[nodiscard]] auto files() const { return std::distance(std::filesystem::directory_iterator(path), {}); }

  FilePath path;
};

}  // namespace osem
