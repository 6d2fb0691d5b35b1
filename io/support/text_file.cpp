#include "io/support/text_file.hpp"

#include <algorithm>

#include "data/support/limits.hpp"
#include "io/support/input_file.hpp"

namespace osem {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::u16string units;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const auto byte = [&](bool second) { return static_cast<unsigned char>(bytes[at + (second ? 1 : 0)]); };
    units += static_cast<char16_t>(256 * byte(!big_endian) + byte(big_endian));
  }
  try {
    return FilePath(units).string();  // The standard library's one conversion that is not deprecated.
  } catch (const std::filesystem::filesystem_error&) {
    throw InputError("starts as UTF-16 text, but does not go on as that: save it again as UTF-8");
  }
}

}  // namespace

std::string read_text_start(const FilePath& file, Index most_bytes) {
  std::ifstream stream = open_input(file);
  std::string all(std::min(most_bytes, static_cast<Index>(file_size(file))), '\0');
  stream.read(all.data(), std::ssize(all));
  if (all.starts_with("\xFF\xFE") || all.starts_with("\xFE\xFF")) {
    all = from_utf16(all, all.front() == '\xFE');
  }
  all.resize(std::min(all.find('\x1A'), all.find_last_not_of('\0') + 1));  // Ctrl-Z ends a DOS file.
  // Files that were joined have a byte-order mark within them too.
  return replaced(replaced(replaced(all, "\xEF\xBB\xBF", ""), "\r\n", "\n"), "\r", "\n");
}

std::string read_text(const FilePath& file) {
  constexpr Index most_bytes = limits::text_bytes;
  open_input(file);
  if (file_size(file) > most_bytes) {
    throw InputError("is over ", most_bytes >> 20, " MB, which is too large for a text file of this kind");
  }
  std::string all = read_text_start(file, most_bytes);
  // Of the controls, text has only tabs, line breaks and page breaks.
  if (std::ranges::any_of(all, [](unsigned char letter) { return letter < '\t'; })) {
    throw InputError("is not a text file: save it as plain text or CSV, in UTF-8");
  }
  return all;
}

}  // namespace osem
