// Choosing the files to read from a folder.
#pragma once

#include <vector>

#include "io/dicom/file.hpp"

namespace osem::dicom {

struct SeriesFile {
  FilePath name;  ///< Within the folder; empty for a file that was named itself.
  File file;

  /// Returns work(), with the name before any error.
  template <class Work>
  auto about(Work work) const {
    return name.empty() ? work() : about_file(name, work);
  }
};

/// The file itself, or the files of a folder's one series of slices. Scouts, reports, screen captures and second copies
/// are passed over, and so are projections if there are slices, and other series if there is a CT.
/// Throws InputError, naming them, if several series are left.
std::vector<SeriesFile> open_series(const FilePath& file_or_folder);

/// For a scan: the file itself, or the one file of projections in a folder. Its frames will be read more than once.
File open_one(const FilePath& file_or_folder);

}  // namespace osem::dicom
