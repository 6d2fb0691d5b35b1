// Reading and writing files of any format. An input's format is recognised by its content, an output's by its ending.
// Bad input throws InputError, starting with the file's name. Any number of threads may call these at once.
#pragma once

#include <optional>

#include "data/contents.hpp"
#include "data/scan_source.hpp"
#include "io/output/output_file.hpp"

namespace osem {

FileSummary read_summary(const FilePath& file_or_folder);
/// The other files that make up an input: those that a header names, or a folder's. None if it cannot be read.
std::vector<FilePath> companion_files(const FilePath& file_or_folder);

StoredTables read_tables(const FilePath& file, const TableHints& hints = {});

/// The file stays open while the result lives. Its errors, unlike this function's, do not name the file.
std::shared_ptr<const ScanSource> open_scan(const FilePath& file);

ScanHeader read_scan_header(const FilePath& file);
Scan read_scan(const FilePath& file, const std::optional<Range>& slices = {}, StackIndex stack = {});
/// Counts as they are stored, where read_scan would refuse some and set negative ones to 0.
ScanArrays read_scan_arrays(const FilePath& file, const std::optional<Range>& slices = {}, StackIndex stack = {});

/// Whatever the file's order, x runs most nearly to the patient's left and y to the back. The slices keep their
/// stored direction, so z may rise or fall: the placement says which. There is none if voxel sizes are unknown.
Volume read_volume(const FilePath& file_or_folder);
/// The same voxels, without their place. Only HDF5 files are read in part.
ImageHeader read_image_header(const FilePath& file_or_folder);
Image read_image(const FilePath& file_or_folder, const std::optional<Range>& slices = {});

enum class Content { image, scan, tables };

/// Throws InputError if the ending names no format in which osem writes this.
void check_output_format(const FilePath& file, Content content = Content::image);
/// Whether an image of this name is written as HDF5.
bool names_hdf5(const FilePath& file);

/// Without a placement, the settings `voxel_size_mm` and `slice_size_mm` give the voxels' size, if they are there.
/// Only HDF5 holds the deviation.
void write_volume(const OutputFile& file, const Volume& volume, const Attributes& settings,
                  const Image* deviation = nullptr);
void write_image(const OutputFile& file, const Image& image, const VoxelSpacing& spacing, const Attributes& settings);
/// Throws InputError if the format cannot hold all of the scan's arrays.
void write_scan(const OutputFile& file, const ScanView& scan, const Attributes& settings);
/// With a scan, one file holds both.
void write_tables(const OutputFile& file, const StoredTables& tables, const Attributes& settings,
                  const std::optional<ScanView>& scan = {});

}  // namespace osem
