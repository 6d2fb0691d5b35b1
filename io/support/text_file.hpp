// Text files as editors and spreadsheets save them.
#pragma once

#include <string>
#include <string_view>

#include "data/support/words.hpp"
#include "io/support/input_file.hpp"

namespace osem {

/// What stands for bytes that are no character: U+FFFD.
inline constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

/// Valid UTF-8. The encoding has iconv's name.
std::string to_utf8(std::string bytes, const char* encoding);

/// A file in UTF-8, or in UTF-16 behind a byte-order mark, as UTF-8 whose lines end with \n and whose no-break spaces
/// are plain ones. Throws InputError, without the file's name, if it is not text or is over 16 MB.
std::string read_text(const FilePath& file);

/// The same for the start of a file of any size and content.
std::string read_text_start(const InputFile& file, Index most_bytes);

}  // namespace osem
