// Where a job's inputs come from: files, or arrays in memory that stand in for them under a name.
#pragma once

#include <map>
#include <memory>
#include <variant>

#include "data/contents.hpp"
#include "data/scan_source.hpp"
#include "data/support/file_error.hpp"

namespace osem {

/// Each reader gives what is held under the name, or else does as its namesake in io/files.hpp. Copies share what is
/// held.
class Inputs {
 public:
  /// A scan has one stack, whose arrays must outlive every copy of this.
  using Held = std::variant<ScanView, Volume, StoredTables>;

  void hold(const FilePath& name, Held contents);
  [[nodiscard]] bool holds(const FilePath& name) const { return held_.contains(name); }

  [[nodiscard]] std::shared_ptr<const ScanSource> open_scan(const FilePath& file) const;
  [[nodiscard]] Volume read_volume(const FilePath& file) const;
  [[nodiscard]] StoredTables read_tables(const FilePath& file, const TableHints& hints) const;

 private:
  template <class Contents>
  [[nodiscard]] const Contents* find(const FilePath& name) const;

  std::map<FilePath, std::shared_ptr<const Held>> held_;
};

}  // namespace osem
