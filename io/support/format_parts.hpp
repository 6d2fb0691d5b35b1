// What each format's reader and writer are made of. io/formats/formats.hpp says what they must do.
#pragma once

#include "data/scan_source.hpp"
#include "data/volume_view.hpp"
#include "io/support/input_file.hpp"

namespace osem {

/// A source whose rows come from `read(rows, stack)`, which any number of threads may call at once.
template <class Read>
std::shared_ptr<const ScanSource> scan_source(ScanHeader header, Read read) {
  class Source final : public ScanSource {
   public:
    Source(ScanHeader described, Read reader) : ScanSource(std::move(described)), read_(std::move(reader)) {}

   private:
    [[nodiscard]] ScanArrays read_rows(Range rows, StackIndex stack) const override { return {read_(rows, stack)}; }
    Read read_;
  };
  return std::make_shared<Source>(std::move(header), std::move(read));
}

/// The temporary files that a writer fills, and the names that they will get. Only a header has a data file.
struct Destination {
  FilePath name;
  FilePath temporary;
  FilePath data_name{};
  FilePath data_temporary{};
};

}  // namespace osem
