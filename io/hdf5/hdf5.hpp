// HDF5 files, without the library's types. formats.hpp says what each function must do.
#pragma once

#include "data/contents.hpp"
#include "data/volume_view.hpp"
#include "io/output/output_file.hpp"

namespace osem::hdf5 {

/// Throws InputError if it is, but is so damaged that its trial failed.
bool is_hdf5(const FilePath& file);
FileSummary read_summary(const FilePath& file);
StoredTables read_tables(const FilePath& file, const TableHints& hints);
ScanHeader read_scan_header(const FilePath& file);
ScanArrays read_scan_arrays(const FilePath& file, Range slices, StackIndex stack);
Volume read_volume(const FilePath& file);

/// The other files that its arrays are in.
std::vector<FilePath> linked_files(const FilePath& file);

/// Whether the image is stored with osem's axes, so that the two functions below can read it in part.
bool is_upright(const FilePath& file);
ImageHeader read_image_header(const FilePath& file);
Image read_image(const FilePath& file, const std::optional<Range>& slices);

void write_volume(const OutputFile& file, const VolumeView& volume, const Attributes& settings);
/// Writes all but the voxels, and returns the offset at which they belong, as floats in C order.
Index reserve_volume(const FilePath& file, const ImageShape& shape, const VolumeLabel& label,
                     const Attributes& settings);
void write_scan(const OutputFile& file, const ScanView& scan, const Attributes& settings);
void write_tables(const OutputFile& file, const StoredTables& tables, const Attributes& settings,
                  const std::optional<ScanView>& scan);

}  // namespace osem::hdf5
