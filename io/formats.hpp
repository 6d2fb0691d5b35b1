// The file formats, and how one is chosen. Errors are InputError, without the file's name.
#pragma once

#include "data/volume_view.hpp"
#include "io/files.hpp"

namespace osem {

struct InputFormat {
  const char* name;
  bool (*recognises)(const FilePath&);
  FileSummary (*read_summary)(const FilePath&);
  ScanHeader (*read_scan_header)(const FilePath&);
  /// The slices and the stack must be within the header's.
  ScanArrays (*read_scan_arrays)(const FilePath&, Range slices, StackIndex);
  Volume (*read_volume)(const FilePath&);
};

/// By the file's content.
const InputFormat& input_format(const FilePath& file_or_folder);

/// How much of a scan.
enum class Holds { one_stack, windows, everything };

/// A writer is null if files with this ending do not hold that.
struct OutputFormat {
  const char* ending;
  void (*write_volume)(const OutputFile&, const VolumeView&, const Attributes&) = nullptr;
  void (*write_scan)(const OutputFile&, const ScanView&, const Attributes&) = nullptr;
  Holds holds = Holds::one_stack;
  void (*write_tables)(const OutputFile&, const StoredTables&, const Attributes&,
                       const std::optional<ScanView>&) = nullptr;
  const char* data_ending = nullptr;  ///< Of the data file beside a header.
};

/// By the file's ending.
const OutputFormat& output_format(const FilePath& file, Content content);

}  // namespace osem
