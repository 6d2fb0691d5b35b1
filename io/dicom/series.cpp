#include "io/dicom/series.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "data/support/side_by_side.hpp"
#include "io/dicom/dicom.hpp"
#include "io/dicom/kind.hpp"

namespace osem::dicom {
namespace {

/// They share one lock, on DCMTK's dictionary.
constexpr Index most_readers = 4;

/// A folder's files of this kind; if it has none, one that shows what it holds instead.
std::vector<SeriesFile> open_folder(const FilePath& folder, Kind kind) {
  std::map<Kind, std::vector<SeriesFile>> files;
  std::set<std::string> seen;
  const std::vector<FilePath> paths = find_files(folder);
  std::vector<SeriesFile> opened(paths.size());
  side_by_side(std::ssize(paths), most_readers, [&](Index index) {
    const FilePath name = paths[index].lexically_relative(folder);
    opened[index] = {name, about_file(name, [&] { return File(paths[index]); })};
  });
  for (SeriesFile& member : opened) {
    // Tools that rewrite a series may leave every slice the same UID, so a copy must match in position too.
    const Item root = member.file.root();
    const std::string uid = root.text(DCM_SOPInstanceUID);
    if (uid.empty() || seen.insert(uid + root.text(DCM_ImagePositionPatient)).second) {
      files[kind_of(root)].push_back(std::move(member));
    }
  }
  if (files.contains(kind)) {
    return std::move(files[kind]);
  }
  if (files.empty()) {
    throw InputError("holds no DICOM file");
  }
  std::vector<SeriesFile> first;
  first.push_back(std::move(files.begin()->second.front()));
  return first;
}

using Series = std::vector<SeriesFile>;

/// How surely a series is a study's CT: 0 if it is none, more if it has several slices, and most if they are original.
int ct_rank(const Series& series) {
  const Item root = series.front().file.root();
  if (root.text(DCM_Modality) != "CT") {
    return 0;
  }
  const bool is_stack = series.size() > 1 || root.number(DCM_NumberOfFrames) > 1;
  return is_stack ? (root.text(DCM_ImageType, 0) == "ORIGINAL" ? 3 : 2) : 1;
}

Series choose_series(std::vector<SeriesFile> files) {
  std::map<std::string, Series> series;
  for (SeriesFile& member : files) {
    const Item root = member.file.root();
    series[root.text(DCM_SeriesInstanceUID) + root.text(DCM_Modality)].push_back(std::move(member));
  }
  int best = 0;
  for (const auto& [uid, members] : series) {
    best = std::max(best, ct_rank(members));
  }
  std::erase_if(series, [&](const auto& entry) { return ct_rank(entry.second) < best; });
  if (series.size() == 1) {
    return std::move(series.begin()->second);
  }
  constexpr std::size_t longest_list = 600;
  std::string list;
  for (const auto& [uid, members] : series) {
    const Item root = members.front().file.root();
    list += text(list.empty() ? "" : "; ", root.text(DCM_Modality), " '", root.text(DCM_SeriesDescription), "' in ",
                 members.size(), members.size() == 1 ? " file, " : " files, such as ", members.front().name.string());
    if (list.size() > longest_list) {
      list += "; ...";
      break;
    }
  }
  throw InputError("holds ", series.size(), " series (", list, "): put the one to use in a folder of its own");
}

}  // namespace

std::vector<SeriesFile> open_series(const FilePath& file_or_folder) {
  if (is_directory(file_or_folder)) {
    return choose_series(open_folder(file_or_folder, Kind::volume));
  }
  std::vector<SeriesFile> files;
  files.push_back({{}, File(file_or_folder)});
  return files;
}

File open_one(const FilePath& file_or_folder) {
  constexpr Index kept_bytes = Index{1} << 26;
  if (!is_directory(file_or_folder)) {
    return File(file_or_folder, kept_bytes);
  }
  const std::vector<SeriesFile> files = open_folder(file_or_folder, Kind::projections);
  if (files.size() > 1) {
    throw InputError("holds ", files.size(), " files of projections: name one, such as ", files.front().name.string());
  }
  return File(file_or_folder / files.front().name, kept_bytes);
}

}  // namespace osem::dicom
