#include "io/support/input_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace osem {

InputFile::InputFile(FilePath path) : path_(std::move(path)) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path_, error);
  if (error) {
    throw InputError("cannot be read: ", error.message());
  }
  if (!is_regular_file(status)) {
    throw InputError("is ", is_directory(status) ? "a folder" : "a pipe or a device", ": name a regular file");
  }
  file_.reset(std::fopen(path_.c_str(), "re"));
  if (!file_) {
    throw InputError("cannot be read: ", std::generic_category().message(errno));
  }
  size_ = static_cast<Index>(file_size(path_, error));
  if (size_ <= 0) {
    throw InputError("is empty: copy or export it again");
  }
}

std::string InputFile::read(Index offset, Index bytes) const {
  std::string result(std::clamp<Index>(size_ - offset, 0, bytes), '\0');
  for (Index done = 0; done < std::ssize(result);) {
    const Index count = pread(descriptor(), &result[done], result.size() - done, offset + done);
    if (count < 0) {
      throw InputError("could not be read to its end: check the disk");
    }
    done += count;
    result.resize(count == 0 ? done : result.size());
  }
  return result;
}

}  // namespace osem
