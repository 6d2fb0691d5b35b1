#include "io/output/checksums.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <numeric>

#include <fmt/core.h>
#include "io/files.hpp"
#include "io/support/input_file.hpp"

namespace osem {
namespace {

std::string hexadecimal(XXH128_hash_t hash) {
  constexpr int digits = 16;
  return fmt::format("{:0{}x}{:0{}x}", hash.high64, digits, hash.low64, digits);
}

std::string hash_file(const FilePath& file) {
  constexpr Index block_bytes = Index{1} << 18;  // It stays in the cache from being read to being hashed.
  return about_file(file, [&] {
    std::ifstream stream = open_input(file);
    std::string block(block_bytes, '\0');
    XXH3_state_t state{};
    XXH3_128bits_reset(&state);
    while (stream.read(block.data(), block_bytes).gcount() > 0) {
      XXH3_128bits_update(&state, block.data(), stream.gcount());
    }
    if (stream.bad()) {
      throw InputError("could not be read to its end: check the disk");
    }
    return hexadecimal(XXH3_128bits_digest(&state));
  });
}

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

std::string hash_text(std::string_view bytes) { return hexadecimal(XXH3_128bits(bytes.data(), bytes.size())); }

Checksums::Entry& Checksums::entry_for(const FilePath& file_or_folder) {
  const std::scoped_lock lock(mutex_);
  return entries_[file_or_folder.string()];
}

std::string Checksums::of(const FilePath& file_or_folder) {
  return of(RunInputs::Input{file_or_folder, companion_files(file_or_folder)});
}

std::string Checksums::of(const RunInputs::Input& input) {
  Entry& entry = entry_for(input.name);
  const std::scoped_lock lock(entry.mutex);
  if (entry.checksum.empty()) {
    entry.checksum = hash_input(input.name, input.companions);
  }
  return entry.checksum;
}

}  // namespace osem
