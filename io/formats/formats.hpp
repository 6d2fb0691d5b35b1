// The file formats, and how one is chosen. Errors are InputError, without the file's name.
#pragma once

#include "io/support/format_parts.hpp"

namespace osem {

struct InputFormat {
  const char* name;
  bool (*recognises)(const InputFile&);
  FileSummary (*read_summary)(const FilePath&);
  std::shared_ptr<const ScanSource> (*open_scan)(const FilePath&);
  Volume (*read_volume)(const FilePath&);
};

/// By the file's content.
const InputFormat& input_format(const FilePath& file_or_folder);

/// How much of a scan.
enum class Holds { one_stack, windows, everything };

/// A writer is null if files with this ending do not hold that.
struct OutputFormat {
  const char* ending;
  void (*write_volume)(const Destination&, const VolumeView&, const Attributes&) = nullptr;
  void (*write_scan)(const Destination&, const ScanView&, const Attributes&) = nullptr;
  Holds holds = Holds::one_stack;
  void (*write_tables)(const Destination&, const StoredTables&, const Attributes&,
                       const std::optional<ScanView>&) = nullptr;
  const char* data_ending = nullptr;  ///< Of the data file beside a header.
};

/// By the file's ending. Its error starts with the file's name.
const OutputFormat& output_format(const FilePath& file, Content content);

}  // namespace osem
