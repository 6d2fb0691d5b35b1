#include "io/output/checksums.hpp"

#include <algorithm>
#include <numeric>

namespace osem {
namespace {

std::string hash_input(const FilePath& file_or_folder, const std::vector<FilePath>& companions) {
  std::error_code error;
  if (companions.empty()) {
    return hash_file(file_or_folder);
  }
  std::vector<std::string> parts;
  parts.reserve(companions.size() + 1);
  for (const FilePath& file : companions) {
    // A header without its data still gives a geometry.
    parts.push_back(is_regular_file(file, error) && !is_empty(file, error) ? hash_file(file) : "missing");
  }
  if (is_directory(file_or_folder, error)) {
    std::ranges::sort(parts);  // The names of a series' files mean nothing.
  } else {
    parts.push_back(hash_file(file_or_folder));
  }
  return hash_text(std::accumulate(parts.begin(), parts.end(), std::string()));
}

}  // namespace

std::string Checksums::of(const FilePath& file_or_folder) {
  return of(RunInputs::Input{file_or_folder, companion_files(file_or_folder)});
}

std::string Checksums::of(const RunInputs::Input& input) {
  std::unique_lock all(mutex_);
  Entry& entry = entries_[input.name.string()];
  all.unlock();
  const std::scoped_lock lock(entry.mutex);
  if (entry.checksum.empty()) {
    entry.checksum = hash_input(input.name, input.companions);
  }
  return entry.checksum;
}

}  // namespace osem
