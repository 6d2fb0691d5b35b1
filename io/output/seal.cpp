#include "io/output/seal.hpp"

#include <zlib.h>

#include <algorithm>
#include <fstream>
#include <string_view>

#include "io/support/hash.hpp"

namespace osem {
namespace {

constexpr std::string_view seal_mark = "osem-seal:";
constexpr std::size_t checksum_letters = 32;

/// Of all that comes before it, and of how many bytes come after.
std::string seal_checksum(std::string_view before, std::size_t bytes_after) {
  return hash_text(text(hash_text(before), bytes_after));
}

std::string big_endian(std::size_t number) {
  return {static_cast<char>(number >> 24U), static_cast<char>(number >> 16U), static_cast<char>(number >> 8U),
          static_cast<char>(number)};
}

std::string last_bytes(const FilePath& file, std::size_t count) {
  std::string bytes(count, '\0');
  std::ifstream stream(file, std::ios::binary);
  stream.seekg(-std::ssize(bytes), std::ios::end).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

}  // namespace

std::string seal_label(const std::string& fingerprint, bool identifiers) {
  return fingerprint + (identifiers ? "-identifiers" : "");
}

/// A chunk is the length of its data, its type, its data and a CRC. The last one, IEND, has no data.
std::string sealed_png(std::span<const unsigned char> png, const std::string& label) {
  constexpr std::size_t field_bytes = 4;
  const std::span<const unsigned char> last_chunk = png.last(3 * field_bytes);
  std::string chunk = text("tEXtComment", '\0', seal_mark, label, ':');
  std::string bytes(png.begin(), png.end() - std::ssize(last_chunk));
  bytes += big_endian(chunk.size() - field_bytes + checksum_letters);
  chunk += seal_checksum(bytes + chunk, field_bytes + last_chunk.size());
  bytes += chunk + big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size()));
  return bytes.append(last_chunk.begin(), last_chunk.end());
}

std::string sealed_html(std::string page, const std::string& label) {
  const std::string end = " -->\n";
  page += text("<!-- ", seal_mark, label, ':');
  page += seal_checksum(page, end.size()) + end;
  return page;
}

std::optional<std::string> read_seal(const FilePath& file) {
  constexpr std::size_t end_bytes = 256;
  std::error_code error;
  const std::size_t size = file_size(file, error);
  if (error || last_bytes(file, std::min(size, end_bytes)).find(seal_mark) == std::string::npos) {
    return std::nullopt;
  }
  const std::string bytes = last_bytes(file, size);
  const std::size_t label = bytes.rfind(seal_mark) + seal_mark.size();
  const std::size_t sum = bytes.find(':', label) + 1;
  if (sum == 0 || sum + checksum_letters > size ||
      bytes.substr(sum, checksum_letters) !=
          seal_checksum(std::string_view(bytes).substr(0, sum), size - sum - checksum_letters)) {
    return std::nullopt;
  }
  return bytes.substr(label, sum - 1 - label);
}

}  // namespace osem
