// XXH3 of 128 bits, in hexadecimal. It shows accidents, not forgery.
#pragma once

#include "data/support/file_error.hpp"

namespace osem {

std::string hash_text(std::string_view bytes);
/// Throws InputError, starting with the file's name.
std::string hash_file(const FilePath& file);

}  // namespace osem
