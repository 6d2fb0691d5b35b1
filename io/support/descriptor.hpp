// An open file of the operating system's. Errors are std::system_error.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "data/support/file_error.hpp"
#include "data/support/index.hpp"

namespace osem {

class Descriptor {
 public:
  /// The flags are open()'s. It does not follow a link, or take the number of a closed standard stream.
  Descriptor(const FilePath& file, int flags);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int operator*() const { return number_; }
  /// Whether the name still leads to this file.
  [[nodiscard]] bool is_at(const FilePath& path) const;

 private:
  int number_;
};

/// Throws errno if a system call's result is negative.
void check_call(Index result);

/// False if the file ends first, or cannot be read.
bool read_at(int descriptor, Index offset, std::span<std::byte> bytes);
void write_at(int descriptor, Index offset, std::span<const std::byte> bytes);
/// Makes a file of the parts, one after another.
void write_bytes(const FilePath& file, const std::vector<std::span<const std::byte>>& parts);

/// Returns when the file's bytes are on the disk.
void flush(const FilePath& file);
/// Lets those use the file who may use the model, if that exists: the same mode, group and access control list.
void copy_access(const FilePath& model, const FilePath& file);

}  // namespace osem
