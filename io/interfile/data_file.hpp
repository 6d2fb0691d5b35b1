// The binary file that a header names.
#pragma once

#include "io/interfile/header.hpp"
#include "io/raw/raw.hpp"

namespace osem::interfile {

/// A value is slope * stored + intercept.
struct DataFile {
  RawFile raw;
  Index offset_bytes = 0;
  std::vector<double> slopes;  ///< One for all values, or one for each equal part of them.
  double intercept = 0;
};

/// It does not open the file, so a header without its data can still give a geometry.
DataFile describe_data(const Header& header);

/// Reads `count` runs of `run` values. The first starts at `first`, and each next one `stride` later.
struct Runs {
  Index first = 0;
  Index run = 0;
  Index count = 1;
  Index stride = 0;
};

/// Any number of threads may read at once.
class DataReader {
 public:
  /// Throws InputError if the file is there, but too short for `size` values. A missing one fails only when read.
  DataReader(DataFile data, Index size);

  [[nodiscard]] Buffer<float> read(const Runs& runs) const;

 private:
  [[nodiscard]] std::string name() const { return "its data file " + data_.raw.path.string(); }

  DataFile data_;
  Index size_;
  std::optional<RawArray> array_;
};

}  // namespace osem::interfile
