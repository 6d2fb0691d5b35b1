// A DICOM file: its attributes and its frames of stored values.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "data/image.hpp"
#include "data/support/file_error.hpp"
#include "io/dicom/item.hpp"

namespace osem::dicom {

/// One thread at a time may use a File. Errors are InputError, without the file's name.
class File {
 public:
  /// An empty one, to fill and save.
  File();
  /// Reads the attributes. Frames stay on disk until they are asked for, except that it keeps up to `kept_bytes` of
  /// them in memory, decoded.
  explicit File(const FilePath& path, Index kept_bytes = 0);
  File(File&&) noexcept;
  File& operator=(File&&) noexcept;
  ~File();

  [[nodiscard]] Item root() const;
  [[nodiscard]] std::string transfer_syntax() const;
  [[nodiscard]] bool is_lossy() const;

  /// Frames, rows and columns. Throws unless the file holds that many values, of a kind that osem decodes.
  [[nodiscard]] ImageShape shape() const;
  /// Such as "uint16".
  [[nodiscard]] std::string value_type() const;
  /// The stored values, with no scale. Call shape() first, for its checks and the size.
  void read_frame(Index frame, std::span<float> values) const;

  void set_frames(std::span<const std::uint16_t> values) const;
  /// In explicit VR, little-endian. Throws std::system_error if it cannot.
  void save(const FilePath& path) const;

 private:
  struct Parsed;
  std::unique_ptr<Parsed> file_;
};

std::string new_uid();

}  // namespace osem::dicom
