// Reading and writing files of any format. An input's format is recognised by its content, an output's by its ending.
// Bad input throws InputError, starting with the file's name. Any number of threads may call these at once.
#pragma once

#include <optional>

#include "data/contents.hpp"
#include "data/scan_source.hpp"
#include "io/output/output_file.hpp"

namespace osem {

FileSummary read_summary(const FilePath& file_or_folder);

StoredTables read_tables(const FilePath& file, const TableHints& hints = {});

/// The file stays open while the result lives. Its errors, unlike this function's, do not name the file.
std::shared_ptr<const ScanSource> open_scan(const FilePath& file);

/// With no stack named, the usual window's: it throws InputError if there is none, or there are several time slots.
Scan read_scan(const FilePath& file, const std::optional<Range>& slices = {},
               const std::optional<StackIndex>& stack = {});

/// Whatever the file's order, x runs most nearly to the patient's left and y to the back. The slices keep their
/// stored direction, so z may rise or fall: the placement says which. There is none if voxel sizes are unknown.
Volume read_volume(const FilePath& file_or_folder);
/// The same voxels, without their place. Only HDF5 files are read in part.
ImageHeader read_image_header(const FilePath& file_or_folder);
Image read_image(const FilePath& file_or_folder, const std::optional<Range>& slices = {});

/// Throws InputError if the ending names no format in which osem writes this.
void check_output_format(const FilePath& file, Content content = Content::image);
/// Whether an image of this name is written as HDF5.
bool names_hdf5(const FilePath& file);

// Unless the file's rules ask for identifiers, only DICOM names the patient, and nothing that stems from a DICOM or
// Interfile file holds a path or a file's name.

/// Without a placement, the settings `voxel_size_mm` and `slice_size_mm` give the voxels' size, if they are there.
/// Only HDF5 holds the deviation.
void write_volume(const OutputFile& file, const Volume& volume, const Attributes& settings = {},
                  const Image* deviation = nullptr);
void write_image(const OutputFile& file, const Image& image, const VoxelSpacing& spacing, const Attributes& settings);
/// Throws InputError if the format cannot hold all of the scan's arrays.
void write_scan(const OutputFile& file, ScanView scan, const Attributes& settings = {});
/// With a scan, one file holds both.
void write_tables(const OutputFile& file, const StoredTables& tables, const Attributes& settings = {},
                  std::optional<ScanView> scan = {});

}  // namespace osem
