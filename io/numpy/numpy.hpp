// NumPy's .npy files: a scan as [slices, views, bins] or an image as [slices, ny, nx], with no geometry.
// formats.hpp says what each function must do.
#pragma once

#include "io/support/format_parts.hpp"

namespace osem::numpy {

bool is_numpy(const InputFile& file);
FileSummary read_summary(const FilePath& file);
std::shared_ptr<const ScanSource> open_scan(const FilePath& file);
Volume read_volume(const FilePath& file);

void write_volume(const Destination& file, const VolumeView& volume, const Attributes& settings);
void write_scan(const Destination& file, const ScanView& scan, const Attributes& settings);

}  // namespace osem::numpy
