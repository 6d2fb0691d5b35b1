// Text files as editors and spreadsheets save them.
#pragma once

#include <string>
#include <string_view>

#include "data/support/file_error.hpp"
#include "data/support/index.hpp"
#include "data/support/words.hpp"

namespace osem {

/// A file in UTF-8, or in UTF-16 behind a byte-order mark, as UTF-8 whose lines end with \n. Throws InputError, without
/// the file's name, if it is not text or is over 16 MB.
std::string read_text(const FilePath& file);
/// The same for the start of a file of any size and content.
std::string read_text_start(const FilePath& file, Index most_bytes);

}  // namespace osem
