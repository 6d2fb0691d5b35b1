// NIfTI in one file, plain or gzipped: a volume, or a stack of projections whose axes are bin, row and view.
// formats.hpp says what each function must do.
#pragma once

#include "io/support/format_parts.hpp"

namespace osem::nifti {

bool is_nifti(const InputFile& file);
FileSummary read_summary(const FilePath& file);
std::shared_ptr<const ScanSource> open_scan(const FilePath& file);
Volume read_volume(const FilePath& file);

/// Each compresses the file if its name ends in .gz.
void write_volume(const Destination& file, const VolumeView& volume, const Attributes& settings);
void write_scan(const Destination& file, const ScanView& scan, const Attributes& settings);

}  // namespace osem::nifti
