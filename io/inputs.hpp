// Files as the inputs of a study. None is opened until the job needs it.
#pragma once

#include "data/input.hpp"
#include "io/csv/measured_response.hpp"
#include "io/files.hpp"

namespace osem {

inline ScanInput scan_file(const FilePath& file) {
  return {file.string(), [file] { return open_scan(file); }, true};
}

inline VolumeInput volume_file(const FilePath& file_or_folder) {
  return {file_or_folder.string(), [file_or_folder] { return read_volume(file_or_folder); }, true};
}

inline TablesInput tables_file(const FilePath& file) {
  return {file.string(), [file](const TableHints& hints) { return read_tables(file, hints); }, true};
}

/// Line-source profiles at several distances.
inline Input<Response> response_file(const FilePath& file) {
  return {file.string(), [file] { return Response(read_measured_response(file)); }, true};
}

}  // namespace osem
