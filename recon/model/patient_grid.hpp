// Where a reconstruction's voxels are in the patient, and bringing other volumes onto them.
#pragma once

#include "data/acquisition.hpp"
#include "data/contents.hpp"
#include "data/slices.hpp"
#include "data/support/file_error.hpp"

namespace osem {

/// Slices that are centred on the axis of rotation and face the detector's rows. x runs left and y to the back.
struct PatientGrid {
  ImageShape shape;
  VoxelSpacing spacing{};
  AxisPosition axis{};

  /// Nothing if a size is unknown.
  [[nodiscard]] std::optional<Placement> placement() const;
  [[nodiscard]] PatientGrid cut(Range slices) const;
};

/// The grid that is nearest to an upright volume's voxels, which may be oblong or tilted.
PatientGrid nearest_grid(const Volume& volume);

struct Aligned {
  Image image;
  std::optional<Image> coverage{};  ///< The share of each voxel that the volume covers; nothing if it was not moved.
};

/// The volume on other voxels, by patient coordinates, after moving it by `shift_mm`. Without them, the two share
/// their axis and their middle slice, and a volume is reversed only if both say which way their slices run.
/// Counts, which are per voxel, are scaled with the voxel's volume. What had to be assumed goes to `checks`.
/// Throws InputError, naming `file`, if there is too little to go by.
Aligned align(const FilePath& file, const Volume& volume, const ImageShape& shape, const Placement& target,
              const std::optional<Point>& shift_mm = {}, const Checks& checks = Checks());

/// The same, for some slices of a grid, which may go on past its ends. A volume with no position may be of the whole
/// grid, or of just those slices.
Aligned align(const FilePath& file, const Volume& volume, const PatientGrid& grid, Range slices,
              const std::optional<Point>& shift_mm = {}, const Checks& checks = Checks());

struct Placements {
  Placement volume;
  Placement slices;
};

/// Where `align` takes a volume and some slices of a grid to be, for a caller that resamples in another way.
Placements place(const FilePath& file, const Volume& volume, const PatientGrid& grid, Range slices,
                 const Checks& checks = Checks());

/// Refuses a volume of another patient, or one whose coordinates are in another frame of reference.
void compare_studies(const FilePath& file, const Exam& exam, const FilePath& other_file, const Exam& other,
                     const Checks& checks);

/// Some of an image's slices.
Image cut(Image image, Range slices);
void scale(Image& image, double factor);

}  // namespace osem
