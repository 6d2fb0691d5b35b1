// Raw binary dumps: one C array a file, with no header.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/support/buffer.hpp"
#include "io/support/input_file.hpp"

namespace osem {

struct RawFile {
  FilePath path;
  std::string type;  ///< int8 to int64, uint8 to uint64, or float16 to float64.
  std::endian byte_order = std::endian::little;
};

/// How many values the file holds. Like the readers, it throws InputError starting with the file's name.
Index raw_size(const RawFile& file);
Buffer<float> read_raw_values(const RawFile& file);
Buffer<std::int32_t> read_raw_indices(const RawFile& file);

// The rest serves formats that put such an array behind a header. Its errors do not name the file.

Index value_bytes(const std::string& type);
/// Converts as many values as `values` has room for.
void decode_values(const std::string& type, std::endian byte_order, const char* bytes, std::span<float> values);
/// As many as the bytes hold.
std::vector<double> decode_doubles(const std::string& type, std::endian byte_order, std::string_view bytes);

/// Any number of threads may read at once.
class RawArray {
 public:
  /// Throws InputError if the file is too short for `size` values after the offset.
  RawArray(RawFile file, Index offset_bytes, Index size);

  /// Fills `values`, which are float or double, starting at the array's value `first`.
  template <class T>
  void read(Index first, std::span<T> values) const;

 private:
  RawFile file_;
  Index offset_bytes_;
  InputFile opened_;
};

}  // namespace osem
