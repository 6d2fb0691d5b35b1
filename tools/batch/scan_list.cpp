#include "tools/batch/scan_list.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "io/csv/list_file.hpp"
#include "tools/batch/folder_scans.hpp"
#include "tools/flags/values.hpp"
#include "tools/support/log.hpp"

namespace osem {
namespace {

constexpr Index most_scans = 1'000'000;

bool is_one_file(const FilePath& first, const FilePath& second) {
  std::error_code error;
  return first == second || equivalent(first, second, error);
}

}  // namespace

ScanList list_scans(const std::vector<FilePath>& sources, const std::vector<FilePath>& other_files,
                    const FilePath& output_folder) {
  std::set<FileIdentity> known;
  for (const FilePath& file : other_files) {
    if (const std::optional<FileIdentity> identity = identity_of(file)) {
      known.insert(*identity);
    }
  }
  ScanList list;
  std::vector<ListedScan>& scans = list.scans;
  std::map<std::string, FilePath> by_stem;
  const auto add = [&](const FilePath& file) {
    const auto [earlier, is_new] = by_stem.try_emplace(stem_of(file.filename()), file);
    if (!is_new && is_one_file(earlier->second, file)) {
      log::warning(file.string(), ": is given more than once, and is done once");
      return;
    }
    if (!is_new) {
      throw InputError(earlier->second.string(), " and ", file.string(), " have the same stem, '", earlier->first,
                       "', so their images would have one name: rename one, or give them separate runs");
    }
    if (std::ssize(scans) == most_scans) {
      throw InputError("there are more than ", most_scans, " scans: split them into several batches");
    }
    scans.push_back({file, earlier->first});
  };
  for (const FilePath& source : sources) {
    const bool is_list = ends_with_one_of(source, {".txt", ".list", ".lst", ".csv", ".tsv"});
    for (const FilePath& path : is_list ? read_list_file(source) : std::vector{source}) {
      if (std::error_code error; is_directory(path, error)) {
        list.folders.push_back(path);
        std::ranges::for_each(scans_in(path, known, is_one_file(path, output_folder)), add);
      } else {
        add(path);
      }
    }
  }
  if (scans.empty()) {
    throw InputError(sources.front().string(), ": holds no scans: name HDF5, DICOM, Interfile, NIfTI or NumPy files");
  }
  return list;
}

Shard parse_shard(const Value& value) {
  const Value::List parts = value.parts('/');
  const Shard shard{parts.front().whole().value_or(-1), parts.back().whole().value_or(0)};
  if (parts.size() != 2 || shard.index < 0 || shard.index >= shard.count) {
    throw InputError("give I/N with I from 0 to N - 1, such as 0/4");
  }
  return shard;
}

}  // namespace osem
