// What files hold, whatever their format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/acquisition.hpp"
#include "data/attributes.hpp"
#include "data/geometry.hpp"
#include "data/image.hpp"
#include "data/scan.hpp"
#include "data/subsets.hpp"
#include "data/support/stored_values.hpp"
#include "data/tables.hpp"

namespace osem {

enum class Content { image, scan, tables };

struct GridSize {
  Index ny = 0;
  Index nx = 0;

  bool operator==(const GridSize&) const = default;
};

/// Gives flat tables their shape. Tables that are stored with a shape keep it.
struct TableHints {
  std::optional<ScanShape> scan{};
  std::optional<GridSize> size{};
};

struct StoredTables {
  Tables tables;
  std::optional<SubsetTable> subsets{};
  std::optional<double> voxel_size_mm{};
  Attributes recorded{};  ///< The settings that their file holds.
};

/// All that a scan's file says, short of its counts.
struct ScanHeader {
  ScanShape shape;
  ScanGeometry geometry{};
  bool has_slice_normalization = false;
  bool has_additive = false;  ///< For its first window.
  bool has_tables = false;
  std::vector<Finding> findings{};
  Acquisition acquisition{};
  std::vector<std::string> notes{};  ///< The conventions by which the file was read, to log.
};

/// A scan to write, in memory that someone else owns.
struct ScanView {
  ScanShape shape;
  ScanSpans spans;
  ScanGeometry geometry{};
  /// Its windows and time slots are those that are written: one of each, unless there are more counts.
  Acquisition acquisition{};
  /// The stacks after the first: each window in turn, with all of its time slots.
  std::vector<std::span<const float>> more_counts{};
};

struct VoxelSpacing {
  std::optional<double> voxel_size_mm{};
  std::optional<double> slice_size_mm{};
};

struct ImageHeader {
  ImageShape shape;
  VoxelSpacing spacing{};
};

struct ArraySummary {
  std::string name;
  Extents shape;
  std::string type;
};

/// A plain array, which does not say what it is, counts as both a scan and an image.
struct FileSummary {
  bool has_tables = false;
  bool has_flat_tables = false;  ///< They may need TableHints to be read.
  bool has_scan = false;
  bool has_image = false;
  std::vector<ArraySummary> arrays{};
  Attributes attributes{};
  std::vector<std::string> linked_files{};  ///< Other files that an HDF5 file's arrays are in.
  std::string format{};                     ///< "HDF5", "DICOM", "Interfile", "NIfTI" or "NumPy".
};

}  // namespace osem
