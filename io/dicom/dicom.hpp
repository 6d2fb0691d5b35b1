// DICOM: NM projections, volumes, and RECON TOMO images. Errors do not name the file or folder that was passed.
// In a build without DCMTK, all but is_dicom and find_files throw InputError with the remedy.
#pragma once

#include "io/support/format_parts.hpp"

namespace osem::dicom {

/// Judges by the first bytes.
bool is_dicom(const InputFile& file);
/// A folder's DICOM files, in order of name. If it has none of its own, those of the folders below it.
std::vector<FilePath> find_files(const FilePath& folder);

/// Throws InputError if this build has no DICOM. Call it before computing an image that is to be written as DICOM.
void check_available();

FileSummary read_summary(const FilePath& file_or_folder);

std::shared_ptr<const ScanSource> open_scan(const FilePath& file_or_folder);

/// A series in a folder, or one multi-frame file.
Volume read_volume(const FilePath& file_or_folder);
/// Writes an NM RECON TOMO object.
void write_volume(const Destination& destination, const VolumeView& volume, const Attributes& settings);

}  // namespace osem::dicom
