#include "io/support/descriptor.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

namespace osem {
namespace {

constexpr mode_t left_to_umask = 0666;

}  // namespace

Descriptor::Descriptor(const FilePath& file, int flags)
    : number_(open(file.c_str(), flags | O_CLOEXEC | O_NOFOLLOW, left_to_umask)) {
  check_call(number_);
  if (number_ <= STDERR_FILENO) {
    close(std::exchange(number_, fcntl(number_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)));
    check_call(number_);
  }
}

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    close(number_);
  }
}

bool Descriptor::is_at(const FilePath& path) const {
  struct stat opened {};
  struct stat named {};
  return fstat(number_, &opened) == 0 && lstat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

void check_call(Index result) {
  if (result < 0) {
    throw std::system_error(errno, std::generic_category());
  }
}

bool read_at(int descriptor, Index offset, std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const Index count = pread(descriptor, bytes.data(), bytes.size(), offset);
    if (count <= 0) {
      return false;
    }
    offset += count;
    bytes = bytes.subspan(count);
  }
  return true;
}

void write_at(int descriptor, Index offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const Index count = pwrite(descriptor, bytes.data(), bytes.size(), offset);
    check_call(count);
    offset += count;
    bytes = bytes.subspan(count);
  }
}

void write_bytes(const FilePath& file, const std::vector<std::span<const std::byte>>& parts) {
  std::ofstream stream(file, std::ios::binary);
  for (const std::span<const std::byte> part : parts) {
    stream.write(reinterpret_cast<const char*>(part.data()), static_cast<std::streamsize>(part.size()));
  }
  stream.close();
  if (!stream) {
    throw std::system_error(errno, std::generic_category());
  }
}

void flush(const FilePath& file) {
  // EINVAL is a file system that has nothing to flush.
  if (const Descriptor descriptor(file, O_RDONLY); fdatasync(*descriptor) != 0 && errno != EINVAL) {
    check_call(-1);
  }
}

// A file system without owners refuses these calls, and has nothing to keep.
void copy_access(const FilePath& model, const FilePath& file) {
  struct stat earlier {};
  if (stat(model.c_str(), &earlier) != 0) {
    return;
  }
  constexpr const char* list_name = "system.posix_acl_access";
  std::array<char, 4096> list{};
  if (const Index size = getxattr(model.c_str(), list_name, list.data(), list.size()); size > 0) {
    setxattr(file.c_str(), list_name, list.data(), size, 0);
  }
  // What one group was allowed is not given to another.
  const bool has_group = chown(file.c_str(), static_cast<uid_t>(-1), earlier.st_gid) == 0;
  chmod(file.c_str(), earlier.st_mode & (has_group ? S_IRWXU | S_IRWXG | S_IRWXO : S_IRWXU | S_IRWXO));
}

}  // namespace osem
