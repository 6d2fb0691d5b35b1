// HDF5 files, without the library's types. formats.hpp says what each function must do.
#pragma once

#include "io/support/format_parts.hpp"

namespace osem::hdf5 {

/// Throws InputError if it is, but is so damaged that its trial failed.
bool is_hdf5(const InputFile& file);
FileSummary read_summary(const FilePath& file);
StoredTables read_tables(const FilePath& file, const TableHints& hints);
std::shared_ptr<const ScanSource> open_scan(const FilePath& file);
Volume read_volume(const FilePath& file);

/// Each gives nothing unless the image is stored with osem's axes, and so can be read in part.
std::optional<ImageHeader> read_image_header(const FilePath& file);
std::optional<Image> read_image(const FilePath& file, const std::optional<Range>& slices);

void write_volume(const Destination& file, const VolumeView& volume, const Attributes& settings);
/// Writes all but the voxels, and returns the offset at which they belong, as floats in C order.
Index reserve_volume(const FilePath& file, const ImageShape& shape, const VolumeLabel& label,
                     const Attributes& settings);
void write_scan(const Destination& file, const ScanView& scan, const Attributes& settings);
void write_tables(const Destination& file, const StoredTables& tables, const Attributes& settings,
                  const std::optional<ScanView>& scan);

}  // namespace osem::hdf5
