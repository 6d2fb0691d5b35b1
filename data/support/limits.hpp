// The largest sizes that osem takes. They are far above real use, and keep products of sizes from overflowing.
#pragma once

#include "data/support/index.hpp"

namespace osem::limits {

inline constexpr Index views = Index{1} << 15;
inline constexpr Index bins = Index{1} << 15;
inline constexpr Index slices = Index{1} << 24;
inline constexpr Index grid_side = Index{1} << 24;
inline constexpr Index slice_voxels = Index{1} << 24;
inline constexpr Index lsf_rows = Index{1} << 22;
inline constexpr Index lsf_length = Index{1} << 20;
inline constexpr Index axial_taps = 255;
inline constexpr Index lsf_values = Index{1} << 30;
inline constexpr Index slice_bins = Index{1} << 28;
inline constexpr Index stack_values = Index{1} << 36;   ///< Bins in a scan, or voxels in an image.
inline constexpr Index table_entries = Index{1} << 33;  ///< Views times the voxels in a slice.
inline constexpr Index subset_entries = Index{1} << 24;
inline constexpr Index repeats = 1'000'000;  ///< Iterations, or runs of any kind.

// How files store them.
inline constexpr Index chunk_bytes = Index{1} << 30;
inline constexpr Index small_chunks = Index{1} << 18;
inline constexpr Index small_chunk_values = 64;  ///< A chunk with fewer is small.
inline constexpr Index group_members = Index{1} << 16;
inline constexpr Index header_bytes = Index{1} << 22;
inline constexpr Index text_bytes = Index{1} << 24;
inline constexpr Index csv_cells = Index{1} << 20;
inline constexpr Index csv_columns = Index{1} << 10;

}  // namespace osem::limits
