// Interfile 3.3, as STIR, XMedCon and SIMIND write it: a text header that names a binary file.
// formats.hpp says what each function must do.
#pragma once

#include "data/contents.hpp"
#include "data/volume_view.hpp"
#include "io/output/output_file.hpp"

namespace osem::interfile {

bool is_interfile(const FilePath& file);
/// The data file, and the orbit file if there is one.
std::vector<FilePath> named_files(const FilePath& file);

FileSummary read_summary(const FilePath& file);
/// It does not need the data file.
ScanHeader read_scan_header(const FilePath& file);
ScanArrays read_scan_arrays(const FilePath& file, Range slices, StackIndex stack);
Volume read_volume(const FilePath& file);

/// A header that ends in .h33 is written as XMedCon would, with a .i33 file; any other as STIR would, with .v or .s.
void write_volume(const OutputFile& file, const VolumeView& volume, const Attributes& settings);
void write_scan(const OutputFile& file, const ScanView& scan, const Attributes& settings);

}  // namespace osem::interfile
