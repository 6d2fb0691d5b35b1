#include "io/support/input_file.hpp"

#include <cerrno>
#include <system_error>

namespace osem {

std::ifstream open_input(const FilePath& file) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(file, error);
  if (error) {
    throw InputError("cannot be read: ", error.message());
  }
  if (!is_regular_file(status)) {
    throw InputError("is ", is_directory(status) ? "a folder" : "a pipe or a device", ": name a regular file");
  }
  std::ifstream stream(file, std::ios::binary);
  if (!stream) {
    throw InputError("cannot be read: ", std::generic_category().message(errno));
  }
  if (file_size(file) == 0) {
    throw InputError("is empty: copy or export it again");
  }
  return stream;
}

}  // namespace osem
