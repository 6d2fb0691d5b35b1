// NumPy's .npy files: a scan as [slices, views, bins] or an image as [slices, ny, nx], with no geometry.
// formats.hpp says what each function must do.
#pragma once

#include "data/contents.hpp"
#include "data/volume_view.hpp"
#include "io/output/output_file.hpp"

namespace osem::numpy {

bool is_numpy(const FilePath& file);
FileSummary read_summary(const FilePath& file);
ScanHeader read_scan_header(const FilePath& file);
ScanArrays read_scan_arrays(const FilePath& file, Range slices, StackIndex stack);
Volume read_volume(const FilePath& file);

void write_volume(const OutputFile& file, const VolumeView& volume, const Attributes& settings);
void write_scan(const OutputFile& file, const ScanView& scan, const Attributes& settings);

}  // namespace osem::numpy
