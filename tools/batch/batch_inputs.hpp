// The files that no output of a batch may replace, even with --force: the scans of every shard and rank, the files that
// they name, the lists, and all else in a folder that was given but osem's own outputs.
#pragma once

#include <map>

#include <mutex>
#include "io/output/output_file.hpp"
#include "tools/batch/scan_list.hpp"

namespace osem {

/// Any thread may call it.
class BatchInputs {
 public:
  /// `sources` are the files, folders and lists as they were given. The list must outlive this.
  BatchInputs(const ScanList& list, const std::vector<FilePath>& sources);

  /// Throws InputError if the output, or its data file, is one of them. `is_own` says whether osem wrote a file.
  void check_spared_by(const OutputFile& output, bool (*is_own)(const FilePath&));

 private:
  using Names = std::map<FileIdentity, FilePath>;

  const Names& others();

  const ScanList* list_;
  Names named_;
  std::once_flag others_found_;
  Names others_;  ///< Finding them opens every scan, so that waits until a stranger's file is in the way.
};

}  // namespace osem
