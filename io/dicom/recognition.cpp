// Telling DICOM files from others. This needs no DCMTK.
#include <algorithm>
#include <string_view>

#include "data/support/words.hpp"
#include "io/dicom/dicom.hpp"

namespace osem::dicom {
namespace {

/// Old files have no preamble, and start with one of the first elements of group 2 or 8, little-endian.
bool starts_with_element(std::string_view start) {
  const auto byte = [&](std::size_t index) { return static_cast<unsigned char>(start[index]); };
  const auto is_capital = [&](std::size_t index) { return byte(index) >= 'A' && byte(index) <= 'Z'; };
  const bool early_tag = (byte(0) == 2 || byte(0) == 8) && byte(1) == 0 && byte(2) <= 0x18 && byte(3) == 0;
  const bool short_length = byte(4) > 0 && byte(4) % 2 == 0 && byte(5) == 0 && byte(6) == 0 && byte(7) == 0;
  return early_tag && (short_length || (is_capital(4) && is_capital(5)));
}

bool is_dicom_file(const FilePath& file) {
  try {
    return is_dicom(InputFile(file));
  } catch (const InputError&) {
    return false;
  }
}

template <class Iterator>
std::vector<FilePath> list_files(const FilePath& folder) {
  std::vector<FilePath> files;
  std::error_code error;
  for (Iterator entry(folder, std::filesystem::directory_options::skip_permission_denied, error);
       !error && entry != Iterator(); entry.increment(error)) {
    if (lower_case(entry->path().filename().string()) != "dicomdir" && is_dicom_file(entry->path())) {
      files.push_back(entry->path());
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::vector<FilePath> find_files(const FilePath& folder) {
  std::vector<FilePath> files = list_files<std::filesystem::directory_iterator>(folder);
  return files.empty() ? list_files<std::filesystem::recursive_directory_iterator>(folder) : files;
}

bool is_dicom(const InputFile& file) {
  constexpr Index preamble_bytes = 128;
  const std::string start = file.read(0, preamble_bytes + 4);
  return std::ssize(start) == preamble_bytes + 4 && (start.ends_with("DICM") || starts_with_element(start));
}

}  // namespace osem::dicom
