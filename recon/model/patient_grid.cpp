#include "recon/model/patient_grid.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "data/resample.hpp"
#include "data/slices.hpp"
#include "data/support/words.hpp"
#include "recon/model/volume_placing.hpp"

namespace osem {
namespace {

double voxel_volume(const Placement& placement) { return std::abs(determinant(placement.steps_mm)); }

/// The volume's own directions if they are square and within a registration's few degrees of the patient's.
Directions slight_tilt(const Placement& placement) {
  constexpr double within_5_degrees = 0.996;
  constexpr double rounding = 1e-5;
  const Directions own = upright_directions(directions_of(placement));
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Point& next = own[(axis + 1) % 3];
    if (own[axis][axis] < within_5_degrees || std::abs(dot(next, own[axis])) > rounding) {
      return AxisPosition{}.directions;
    }
  }
  return own;
}

TargetVoxels voxels_of(const PatientGrid& grid) {
  const Directions& camera = grid.axis.directions;
  return {grid.shape, grid.placement().value_or(Placement{}),
          upright_directions(camera) != camera ? std::optional(camera) : std::nullopt};
}

Placement from_slice(Placement placement, Index slice) {
  placement.origin_mm = stepped(placement.origin_mm, placement.steps_mm[2], static_cast<double>(slice));
  return placement;
}

/// `slices` hold the target's own, and may go on past them.
Aligned align_to(TargetVoxels target, Range slices, const FilePath& file, const Volume& volume,
                 const std::optional<Point>& shift_mm, const Checks& checks) {
  const ImageShape& shape = volume.image.shape();
  Placement source = placement_on(target, file, volume, shift_mm.has_value(), checks);
  source.origin_mm = stepped(source.origin_mm, shift_mm.value_or(Point{}));
  const bool is_there = shape == target.shape && coincide(source, target.placement);
  if (is_there && slices.size() == shape.slices) {
    return {volume.image};
  }
  source = is_there ? target.placement : source;
  target.placement = from_slice(target.placement, slices.begin);
  target.shape.slices = slices.size();
  Resampled result = about_file(file, [&] { return resample(volume.image, source, target.shape, target.placement); });
  if (std::ranges::max(result.coverage.values()) <= 0) {
    const Point gap = stepped(volume_centre(target.shape, target.placement), volume_centre(shape, source), -1);
    throw InputError(file.string(), ": does not overlap the grid, whose centre is ", gap[0], ",", gap[1], ",", gap[2],
                     " mm from its own: check that they are of one study and bed position");
  }
  checks.detail(file.string(), ": resampled from ", describe_voxels(shape, source), " to ",
                describe_voxels(target.shape, target.placement));
  if (volume.units == Units::counts) {
    scale(result.image, voxel_volume(target.placement) / voxel_volume(source));
  }
  return {std::move(result.image), std::move(result.coverage)};
}

/// The whole grid; or just its part of these slices, if the volume has as many and there are no positions to go by.
/// The slices are then counted from that part's start. A size that the grid lacks is taken from the volume.
PatientGrid target_grid(const FilePath& file, const Volume& volume, const PatientGrid& grid, Range& slices,
                        bool shifted) {
  const PatientGrid own = nearest_grid(volume);
  const Range part = clipped(slices, {0, grid.shape.slices});
  const bool only_these = !(own.axis.first_row_mm && grid.axis.first_row_mm) && own.shape.slices == part.size();
  PatientGrid target = only_these ? grid.cut(part) : grid;
  slices = only_these ? within(slices, part) : slices;
  if (!target.placement()) {
    if (own.shape != target.shape || shifted) {
      throw InputError(file.string(), ": has ", describe_voxels(own.shape), " and the grid has ",
                       describe_voxels(target.shape), ", whose size is unknown, so it cannot be ",
                       shifted ? "shifted" : "resampled", ": give {voxel_size} and {slice_size}");
    }
    target.spacing = {grid.spacing.voxel_size_mm.value_or(own.spacing.voxel_size_mm.value_or(1)),
                      grid.spacing.slice_size_mm.value_or(own.spacing.slice_size_mm.value_or(1))};
  }
  return target;
}

/// A DICOM attribute's words, whatever their case, padding and separators. A placeholder has none.
std::string identity(const Exam& exam, const std::string& keyword) {
  std::string value = exam.dicom.contains(keyword) ? lower_case(exam.dicom.at(keyword)) : "";
  std::ranges::replace_if(
      value, [](char letter) { return letter == '^' || letter == ',' || letter == '='; }, ' ');
  std::istringstream words(value);
  std::string plain;
  for (std::string word; words >> word;) {
    plain += (plain.empty() ? "" : " ") + word;
  }
  return plain == "unknown" || plain == "anonymous" ? "" : plain;
}

}  // namespace

std::optional<Placement> PatientGrid::placement() const {
  if (!spacing.voxel_size_mm || !spacing.slice_size_mm) {
    return std::nullopt;
  }
  const double size = *spacing.voxel_size_mm;
  const double rise = axis.rows_run_to_feet ? -*spacing.slice_size_mm : *spacing.slice_size_mm;
  const auto [x, y, z] = upright_directions(axis.directions);
  const Placement placement{.steps_mm{stepped({}, x, size), stepped({}, y, size), stepped({}, z, rise)},
                            .has_position = axis.first_row_mm.has_value(),
                            .from_axis = !axis.first_row_mm,
                            .has_direction = !axis.first_row_mm};
  return centred_on(placement, {1, shape.ny, shape.nx}, axis.first_row_mm.value_or(Point{}));
}

PatientGrid PatientGrid::cut(Range slices) const {
  PatientGrid part{{slices.size(), shape.ny, shape.nx}, spacing, axis};
  if (const std::optional<Placement> whole = placement(); whole && axis.first_row_mm) {
    part.axis.first_row_mm = stepped(*axis.first_row_mm, whole->steps_mm[2], static_cast<double>(slices.begin));
  }
  return part;
}

PatientGrid nearest_grid(const Volume& volume) {
  if (!volume.placement) {
    return {volume.image.shape()};
  }
  const Placement& own = *volume.placement;
  const Point sizes_mm = voxel_sizes_mm(own);
  const double voxel_size_mm = std::min(sizes_mm[0], sizes_mm[1]);
  const ImageShape& shape = volume.image.shape();
  const auto count = [&](Index side, double size_mm) {
    return Index{std::llround(static_cast<double>(side) * size_mm / voxel_size_mm)};
  };
  PatientGrid grid{.shape{shape.slices, count(shape.ny, sizes_mm[1]), count(shape.nx, sizes_mm[0])},
                   .spacing{voxel_size_mm, sizes_mm[2]},
                   .axis{.rows_run_to_feet = own.steps_mm[2][2] < 0, .directions = slight_tilt(own)}};
  if (own.has_position) {
    const double half_mm = static_cast<double>(shape.slices - 1) / 2 * sizes_mm[2];
    grid.axis.first_row_mm =
        stepped(volume_centre(shape, own), grid.axis.directions[2], grid.axis.rows_run_to_feet ? half_mm : -half_mm);
  }
  return grid;
}

Aligned align(const FilePath& file, const Volume& volume, const ImageShape& shape, const Placement& target,
              const std::optional<Point>& shift_mm, const Checks& checks) {
  return align_to({shape, target}, {0, shape.slices}, file, volume, shift_mm, checks);
}

Aligned align(const FilePath& file, const Volume& volume, const PatientGrid& grid, Range slices,
              const std::optional<Point>& shift_mm, const Checks& checks) {
  const PatientGrid target = target_grid(file, volume, grid, slices, shift_mm.has_value());
  const Range all = spanning(slices, {0, target.shape.slices});
  Aligned aligned = align_to(voxels_of(target), all, file, volume, shift_mm, checks);
  return {cut(std::move(aligned.image), within(slices, all)),
          aligned.coverage ? std::optional(cut(std::move(*aligned.coverage), within(slices, all))) : std::nullopt};
}

Placements place(const FilePath& file, const Volume& volume, const PatientGrid& grid, Range slices,
                 const Checks& checks) {
  const TargetVoxels target = voxels_of(target_grid(file, volume, grid, slices, false));
  return {placement_on(target, file, volume, false, checks), from_slice(target.placement, slices.begin)};
}

void compare_studies(const FilePath& file, const Exam& exam, const FilePath& other_file, const Exam& other,
                     const Checks& checks) {
  for (const std::string keyword : {"PatientID", "PatientBirthDate", "PatientName"}) {
    const std::string own = identity(exam, keyword);
    const std::string theirs = identity(other, keyword);
    if (own.empty() || theirs.empty()) {
      continue;
    }
    // One system may keep a middle name that another drops.
    const bool abridged = keyword == "PatientName" && (own.starts_with(theirs + ' ') || theirs.starts_with(own + ' '));
    if (own != theirs && !abridged) {
      checks.report(file.string(), refusal(Check::patient, "is of another patient than ", other_file.string(),
                                           ", by its ", keyword, ": give this patient's own"));
      break;
    }
    checks.report(file.string(), passed(Check::patient, "the files have one ", keyword));
  }
  if (!exam.frame_of_reference.empty() && !other.frame_of_reference.empty()) {
    checks.report(file.string(),
                  exam.frame_of_reference == other.frame_of_reference
                      ? passed(Check::frame_of_reference, "the files have one frame of reference")
                      : refusal(Check::frame_of_reference, "its frame of reference differs from that of ",
                                other_file.string(), ", so its coordinates do not place it: give one that was taken ",
                                "with the scan, or registered to it"));
  }
}

void scale(Image& image, double factor) {
  if (factor != 1) {
    std::ranges::for_each(image.values(), [&](float& value) { value = static_cast<float>(value * factor); });
  }
}

Image cut(Image image, Range slices) {
  return slices.size() == image.shape().slices ? std::move(image) : copy_slices(image, slices);
}

}  // namespace osem
