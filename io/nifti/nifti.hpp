// NIfTI in one file, plain or gzipped: a volume, or a stack of projections whose axes are bin, row and view.
// formats.hpp says what each function must do.
#pragma once

#include "data/contents.hpp"
#include "data/volume_view.hpp"
#include "io/output/output_file.hpp"

namespace osem::nifti {

bool is_nifti(const FilePath& file);
FileSummary read_summary(const FilePath& file);
ScanHeader read_scan_header(const FilePath& file);
ScanArrays read_scan_arrays(const FilePath& file, Range slices, StackIndex stack);
Volume read_volume(const FilePath& file);

/// Each compresses the file if its name ends in .gz.
void write_volume(const OutputFile& file, const VolumeView& volume, const Attributes& settings);
void write_scan(const OutputFile& file, const ScanView& scan, const Attributes& settings);

}  // namespace osem::nifti
