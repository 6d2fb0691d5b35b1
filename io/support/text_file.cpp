#include "io/support/text_file.hpp"

#include <iconv.h>

#include <algorithm>
#include <cstdint>

#include "data/support/limits.hpp"

namespace osem {

std::string to_utf8(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw std::runtime_error(text("iconv cannot decode ", encoding, ": install the C library's gconv modules"));
  }
  constexpr std::size_t longest_character = 4;
  std::string result(longest_character * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = result.data();
  std::size_t from_left = bytes.size();
  std::size_t to_left = result.size();
  for (; iconv(converter, &from, &from_left, &to, &to_left) == SIZE_MAX && from_left > 0; ++from, --from_left) {
    to = std::ranges::copy(replacement_character, to).out;
    to_left -= replacement_character.size();
  }
  iconv_close(converter);
  result.resize(result.size() - to_left);
  return result;
}

std::string read_text_start(const InputFile& file, Index most_bytes) {
  std::string all = file.read(0, most_bytes);
  if (all.starts_with("\xFF\xFE") || all.starts_with("\xFE\xFF")) {
    all = to_utf8(all.substr(0, all.size() / 2 * 2), "UTF-16");
    if (all.find(replacement_character) != std::string::npos) {
      throw InputError("starts as UTF-16 text, but does not go on as that: save it again as UTF-8");
    }
  }
  all.resize(std::min(all.find('\x1A'), all.find_last_not_of('\0') + 1));  // Ctrl-Z ends a DOS file.
  // Files that were joined have a byte-order mark within them too, and pasted text has no-break spaces.
  all = replaced(replaced(all, "\xEF\xBB\xBF", ""), "\xC2\xA0", " ");
  return replaced(replaced(all, "\r\n", "\n"), "\r", "\n");
}

std::string read_text(const FilePath& file) {
  const InputFile opened(file);
  if (opened.size() > limits::text_bytes) {
    throw InputError("is over ", limits::text_bytes >> 20, " MB, which is too large for a text file of this kind");
  }
  std::string all = read_text_start(opened, limits::text_bytes);
  // Of the controls, text has only tabs, line breaks and page breaks.
  if (std::ranges::any_of(all, [](unsigned char letter) { return letter < '\t'; })) {
    throw InputError("is not a text file: save it as plain text or CSV, in UTF-8");
  }
  return all;
}

}  // namespace osem
