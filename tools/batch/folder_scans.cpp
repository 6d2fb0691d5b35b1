#include "tools/batch/folder_scans.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <fstream>
#include <tuple>

#include "data/support/words.hpp"
#include "io/formats/formats.hpp"
#include "tools/batch/earlier_files.hpp"
#include "tools/support/log.hpp"

namespace osem {
namespace {

bool is_recognised(const FilePath& file) {
  try {
    std::ignore = input_format(file);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

bool is_index(const FilePath& file) { return lower_case(file.filename().string()) == "dicomdir"; }

/// A file with a scan's ending counts whatever it holds.
bool is_scan_file(const FilePath& file) {
  return ends_with_one_of(file, {".h5", ".hdf5", ".hdf", ".he5", ".nxs", ".dcm", ".dicom", ".ima", ".hs", ".h00",
                                 ".h33", ".npy", ".nii", ".nii.gz"}) ||
         (!is_index(file) && is_recognised(file));
}

/// By its start. An empty file is not.
bool is_plain_text(const FilePath& file) {
  std::array<char, 256> start{};
  std::error_code error;
  const Index size = is_regular_file(file, error) ? std::ifstream(file).read(start.data(), start.size()).gcount() : 0;
  return size > 0 && std::all_of(start.begin(), start.begin() + size,
                                 [](unsigned char letter) { return letter >= ' ' || std::isspace(letter) != 0; });
}

bool is_hidden(const FilePath& file) { return file.filename().string().starts_with('.'); }

std::vector<FilePath> entries_of(const FilePath& folder) {
  std::error_code error;
  std::vector<FilePath> entries;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (!is_hidden(entry) || entry.path().filename().string().find(".osem-") == std::string::npos) {
      entries.push_back(entry.path());
    }
  }
  if (error) {
    throw InputError(folder.string(), ": cannot be listed: ", error.message());
  }
  std::ranges::sort(entries);
  return entries;
}

std::set<FileIdentity> files_named_by(const std::vector<FilePath>& files) {
  std::set<FileIdentity> named;
  for (const FilePath& file : files) {
    for (const FilePath& companion : companion_files(file)) {
      if (const std::optional<FileIdentity> identity = identity_of(companion)) {
        named.insert(*identity);
      }
    }
  }
  return named;
}

bool is_among(const std::set<FileIdentity>& files, const FilePath& file) {
  const std::optional<FileIdentity> identity = identity_of(file);
  return identity && files.contains(*identity);
}

}  // namespace

bool ends_with_one_of(const FilePath& file, std::initializer_list<const char*> endings) {
  const std::string name = lower_case(file.filename().string());
  return std::ranges::any_of(endings, [&](const char* ending) { return name.ends_with(ending); });
}

std::string stem_of(FilePath name) {
  if (lower_case(name.extension().string()) == ".gz") {
    name = name.stem();
  }
  const bool is_number = name.extension().string().find_first_not_of(".0123456789") == std::string::npos;
  return (is_number ? name : name.stem()).string();
}

std::vector<FilePath> scans_in(const FilePath& folder, const std::set<FileIdentity>& known, bool holds_outputs) {
  const std::vector<FilePath> entries = entries_of(folder);
  std::vector<FilePath> scans;
  std::vector<FilePath> readable;
  std::vector<FilePath> unknown;
  for (const FilePath& file : entries) {
    std::error_code error;
    const auto leave_out = [&](Level level, const char* cause) {
      log::write(level, text(file.string(), ": is left out: ", cause));
    };
    if (is_among(known, file)) {
      leave_out(Level::detail, "a flag names it");
      readable.push_back(file);
    } else if (is_hidden(file)) {
      leave_out(Level::info, "it is hidden");
    } else if (is_directory(file, error)) {
      leave_out(Level::warning, "folders in a folder are not searched, so name it too if it holds scans");
    } else if (holds_outputs && is_own_output(file)) {
      leave_out(Level::detail, "it is an output");
      readable.push_back(file);
    } else if (is_scan_file(file)) {
      scans.push_back(file);
      readable.push_back(file);
    } else if (is_index(file) || is_plain_text(file)) {
      leave_out(Level::info, "it is an index or text");
    } else {
      unknown.push_back(file);
    }
  }
  const std::set<FileIdentity> data_files = unknown.empty() ? std::set<FileIdentity>{} : files_named_by(readable);
  for (const FilePath& file : unknown) {
    if (is_among(data_files, file)) {
      log::detail(file.string(), ": is left out: it is another file's data");
    } else if (stem_of(file.filename()) == file.filename()) {
      scans.push_back(file);  // Archives give their scans no ending.
    } else {
      log::warning(file.string(), ": is left out: it is in no format that osem reads; `osem info` on it says more");
    }
  }
  std::ranges::sort(scans);
  log::info(folder.string(), ": ", scans.size(), " of its ", entries.size(), " entries are scans");
  return scans;
}

}  // namespace osem
