// A file for an image, a scan or tables. Every command writes those through this, which applies privacy.hpp.
#pragma once

#include "io/files.hpp"
#include "io/output/partial_image.hpp"

namespace osem {

/// What all the outputs of a run share.
struct OutputRules {
  RunInputs inputs{};
  bool replace = false;
  bool identifiers = false;
};

class DataOutput {
 public:
  /// Make it before computing. It claims the file, and its data file if the format has one.
  DataOutput(const FilePath& path, Content content, const OutputRules& rules);

  [[nodiscard]] const OutputFile& file() const { return file_; }
  [[nodiscard]] OutputFile& file() { return file_; }

  /// Only HDF5 holds the deviation.
  void write(const VolumeView& volume, const Attributes& settings) const;
  /// The pieces must be this file's.
  void write(const PartialImage& pieces, VolumeLabel label, const Attributes& settings) const;
  void write(const ScanView& scan, const Attributes& settings) const;
  void write(const StoredTables& tables, const Attributes& settings, std::optional<ScanView> scan = {}) const;

 private:
  /// Leaves in the study what the file may hold, and returns the same of the settings.
  Attributes disclose(const Attributes& settings, Exam& exam) const;
  void log_written() const;

  OutputFile file_;
  bool identifiers_;
};

/// Whether it is a regular file whose first line is this one, with its line break.
bool starts_with_line(const FilePath& file, const std::string& line);
/// Claims a table with this heading. Whatever `replace` says, it replaces only another such table or a .csv file: any
/// other is more likely a scan that was taken for the flag's value.
OutputFile claim_table(const FilePath& path, const std::string& heading, const RunInputs& inputs, bool replace);

}  // namespace osem
