// One scan of a batch: skipping it, reconstructing it, or saying why not.
#pragma once

#include <map>

#include "io/output/checksums.hpp"
#include "tools/batch/results_table.hpp"
#include "tools/output/reconstruction.hpp"

namespace osem {

struct BatchOptions {
  Request recon{};  ///< Its scans are the files, folders and lists as they were given.
  FilePath folder{};
  std::string ending = ".h5";
  bool previews = false;
  bool reports = false;
  std::optional<FilePath> results{};
  std::optional<Shard> shard{};
};

/// The request with which `osem recon` would make a scan's files.
Request request_for(const BatchOptions& options, const ListedScan& scan);

/// What a batch's scans share. Any thread may call it.
class BatchScans {
 public:
  /// `all` has the scans of every shard and rank, and `shared` the files that each of them needs.
  BatchScans(const BatchOptions& options, const std::vector<ListedScan>& all, BatchInputs& inputs, RunInputs shared,
             Engine& engine);

  /// It logs nothing but what --verbose asks for, and throws only DeviceLost, after which no scan could be done.
  [[nodiscard]] Outcome run(const ListedScan& scan, const Advance& advance);

 private:
  void reconstruct(const ListedScan& scan, const Advance& advance, Outcome& outcome);
  void check_names(const OutputNames& names, const ListedScan& scan, bool is_time_slot) const;

  BatchOptions options_;
  BatchInputs* inputs_;
  RunInputs shared_;
  Engine* engine_;
  Checksums checksums_;
  std::map<std::string, FilePath> by_stem_;
};

}  // namespace osem
