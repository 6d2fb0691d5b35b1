// Where tables, scans and images are in an HDF5 file. docs/files.md describes the layouts.
#pragma once

#include "data/contents.hpp"
#include "data/volume_view.hpp"
#include "io/hdf5/reader.hpp"
#include "io/hdf5/writer.hpp"

namespace osem::hdf5 {

bool has_tables(const Reader& file);
bool has_flat_tables(const Reader& file);
StoredTables load_tables(const Reader& file, const TableHints& hints);
void store_tables(Writer& file, const StoredTables& stored);

bool has_scan(const Reader& file);
ScanHeader load_scan_header(const Reader& file);
/// The slices must be within the header's. Stacks count from 0: each window in turn, with all of its time slots.
ScanArrays load_scan_arrays(const Reader& file, Range slices, Index stack);
void store_scan(Writer& file, const ScanView& scan);

bool has_image(const Reader& file);
ImageHeader load_image_header(const Reader& file);
Image load_image(const Reader& file, const std::optional<Range>& chosen);
std::optional<Placement> load_affine(const Reader& file);
Volume load_volume(const Reader& file);
void store_image(Writer& file, const VolumeView& volume);
/// Returns the offset of the voxels, which are left unwritten.
Index reserve_image(Writer& file, const ImageShape& shape, const VolumeLabel& label);

}  // namespace osem::hdf5
