// Interfile 3.3, as STIR, XMedCon and SIMIND write it: a text header that names a binary file.
// formats.hpp says what each function must do.
#pragma once

#include "io/support/format_parts.hpp"

namespace osem::interfile {

bool is_interfile(const InputFile& file);
/// The data file, and the orbit file if there is one.
std::vector<FilePath> named_files(const FilePath& file);

FileSummary read_summary(const FilePath& file);
/// The data file is not needed until counts are read.
std::shared_ptr<const ScanSource> open_scan(const FilePath& file);
Volume read_volume(const FilePath& file);

/// A header that ends in .h33 is written as XMedCon would, with a .i33 file; any other as STIR would, with .v or .s.
void write_volume(const Destination& file, const VolumeView& volume, const Attributes& settings);
void write_scan(const Destination& file, const ScanView& scan, const Attributes& settings);

}  // namespace osem::interfile
