// Tables and a scan from raw binary dumps, one array a file.
#pragma once

#include "data/checks.hpp"
#include "data/contents.hpp"
#include "data/support/file_error.hpp"

namespace osem {

struct RawDumps {
  Index views = 0;
  Index bins = 0;
  std::optional<GridSize> size;
  std::optional<Index> lsf_length;
  std::optional<Index> subsets;
  std::optional<FilePath> u;
  std::optional<FilePath> s;
  std::optional<FilePath> lsf;
  std::optional<FilePath> normalization;
  std::optional<FilePath> subset_table;
  std::optional<FilePath> projections;
  std::optional<FilePath> additive;
  std::string index_type = "int32";
  std::string value_type = "float32";
  std::string count_type = "float32";
  bool big_endian = false;
};

/// Each checks the files' sizes and types. Errors are InputError, starting with the file's name.
StoredTables import_tables(const RawDumps& dumps, const Checks& checks);
/// Empty if there are no projections.
ScanArrays import_counts(const RawDumps& dumps, const Checks& checks);

}  // namespace osem
