#include "io/nifti/gzip.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "io/support/deflate.hpp"
#include "io/support/unpacked.hpp"

namespace osem::nifti {
namespace {

constexpr Index block_bytes = Index{1} << 20;

Index size_of(int descriptor) {
  struct stat status {};
  check_call(fstat(descriptor, &status));
  return status.st_size;
}

[[noreturn]] void fail_as_cut_short() { throw InputError("is cut short: copy or export it again"); }

}  // namespace

GzipReader::GzipReader(const InputFile& file)
    : file_bytes_(file.size()),
      descriptor_(fcntl(file.descriptor(), F_DUPFD_CLOEXEC, 0)),
      file_(gzdopen(descriptor_, "rb"), gzclose) {
  if (!file_) {
    throw InputError("cannot be read: ", std::generic_category().message(errno));
  }
}

std::string GzipReader::read_up_to(Index bytes) {
  std::string result(copy_ ? std::clamp<Index>(size_of(**copy_) - position_, 0, bytes) : bytes, '\0');
  if (!copy_) {
    result.resize(gzfread(result.data(), 1, result.size(), file_.get()));
  } else if (!read_at(**copy_, position_, std::as_writable_bytes(std::span(result)))) {
    throw std::system_error(EIO, std::generic_category());
  }
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error != Z_OK) {
    throw InputError(error == Z_BUF_ERROR ? "is cut short" : "its compressed data is damaged",
                     ": copy or export it again");
  }
  position_ += std::ssize(result);
  return result;
}

std::string GzipReader::read(Index bytes) {
  std::string result = read_up_to(bytes);
  if (std::ssize(result) != bytes) {
    fail_as_cut_short();
  }
  return result;
}

void GzipReader::seek(Index position) {
  if (!copy_ && gzseek(file_.get(), position, SEEK_SET) < 0) {
    fail_as_cut_short();
  }
  position_ = position;
}

void GzipReader::unpack() {
  if (copy_ || gzdirect(file_.get()) != 0) {
    return;
  }
  copy_ = unpacked_copy(descriptor_, "gzip", [&](const AppendBytes& append) {
    seek(0);
    for (std::string block; !(block = read_up_to(block_bytes)).empty();) {
      append(std::as_bytes(std::span(block)));
    }
  });
}

void GzipReader::finish(Index end) {
  if (position_ < end) {
    seek(end - 1);
    read(1);
  }
  read_up_to(block_bytes);
}

Index GzipReader::most_bytes() const {
  constexpr Index best_ratio = 1032;  // Of the deflate format.
  return file_bytes_ * (gzdirect(file_.get()) != 0 ? 1 : best_ratio);
}

std::string checksum(std::span<const float> values) {
  return fmt::format("{:x}", crc32_z(0, reinterpret_cast<const Bytef*>(values.data()), values.size_bytes()));
}

void write_gzip(const FilePath& file, const std::vector<std::span<const std::byte>>& parts) {
  constexpr std::string_view header("\x1F\x8B\x08\0\0\0\0\0\x04\x03", 10);  // Deflate, no time, quickest, Unix.
  const Descriptor descriptor(file, O_WRONLY | O_CREAT | O_TRUNC);
  Index end = 0;
  const auto append = [&](std::string_view bytes) {
    write_at(*descriptor, std::exchange(end, end + std::ssize(bytes)), std::as_bytes(std::span(bytes)));
  };
  append(header);
  deflate_parts(parts, Repeats::any, append);
  uLong sum = 0;
  uLong size = 0;
  for (const std::span<const std::byte> part : parts) {
    sum = part.empty() ? sum : crc32_z(sum, reinterpret_cast<const Bytef*>(part.data()), part.size());
    size += part.size();
  }
  for (const uLong field : {sum, size}) {
    append(std::string{static_cast<char>(field), static_cast<char>(field >> 8U), static_cast<char>(field >> 16U),
                       static_cast<char>(field >> 24U)});
  }
  // A network's file system may tell of a failed write only through this descriptor.
  check_call(close(dup(*descriptor)));
}

}  // namespace osem::nifti
