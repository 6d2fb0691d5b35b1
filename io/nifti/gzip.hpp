// Files that may be compressed with gzip.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "io/support/descriptor.hpp"
#include "io/support/input_file.hpp"

struct gzFile_s;

namespace osem::nifti {

/// Reads a plain file as it is. Errors are InputError, without the file's name.
class GzipReader {
 public:
  explicit GzipReader(const InputFile& file);

  /// Fewer only at the end of the file.
  std::string read_up_to(Index bytes);
  std::string read(Index bytes);
  void seek(Index position);
  void skip(Index bytes) { seek(position_ + bytes); }
  /// For a reader that will come back. From now on the bytes come from an unpacked copy, if there is room for one.
  void unpack();
  /// Checks that the file reaches this far, and has zlib compare the checksum, which comes last.
  void finish(Index end);
  /// No more than this many can come out of the file.
  [[nodiscard]] Index most_bytes() const;

 private:
  Index file_bytes_;
  int descriptor_;  ///< `file_` closes it.
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::shared_ptr<const Descriptor> copy_;
  Index position_ = 0;
};

/// The CRC-32 that gzip would give these values, in hexadecimal.
std::string checksum(std::span<const float> values);

/// Writes the parts one after another. Throws std::system_error.
void write_gzip(const FilePath& file, const std::vector<std::span<const std::byte>>& parts);

}  // namespace osem::nifti
