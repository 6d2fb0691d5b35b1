// Where a scan's counts come from: a file that was opened once, or memory.
#pragma once

#include <memory>

#include "data/contents.hpp"

namespace osem {

/// Any number of threads may read at once. Errors are InputError.
class ScanSource {
 public:
  explicit ScanSource(ScanHeader header) : header_(std::move(header)) {}
  virtual ~ScanSource() = default;

  [[nodiscard]] const ScanHeader& header() const { return header_; }

  /// Some rows of one window and time slot, as they are stored: counts may be negative or NaN.
  [[nodiscard]] ScanArrays read(Range rows, StackIndex stack) const;

  /// Only if the header says that it has them.
  [[nodiscard]] virtual StoredTables read_tables(const TableHints& hints) const;

 private:
  /// The rows and the stack are within the header's.
  [[nodiscard]] virtual ScanArrays read_rows(Range rows, StackIndex stack) const = 0;

  ScanHeader header_;
};

/// A source for arrays in memory, which must outlive it.
std::shared_ptr<const ScanSource> scan_in_memory(ScanView scan);

}  // namespace osem
