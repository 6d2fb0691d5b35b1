#include "tools/model/patient_grid.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "data/resample.hpp"
#include "data/slices.hpp"
#include "io/letter_case.hpp"
#include "io/placement.hpp"

namespace osem {
namespace {

/// Files round their positions and sizes. Within this share of a voxel, two grids are one.
constexpr double rounding = 1e-3;

double length(const Point& step) { return std::hypot(step[0], step[1], step[2]); }

Point moved(Point point, const Point& step, double times = 1) {
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    point[axis] += times * step[axis];
  }
  return point;
}

std::array<Index, 3> sides(const ImageShape& shape) { return {shape.nx, shape.ny, shape.slices}; }

Point centre_of(const ImageShape& shape, const Placement& placement) {
  Point centre = placement.origin_mm;
  for (std::size_t axis = 0; axis < centre.size(); ++axis) {
    centre = moved(centre, placement.steps_mm[axis], static_cast<double>(sides(shape)[axis] - 1) / 2);
  }
  return centre;
}

Placement centred(Placement placement, const ImageShape& shape, const Point& centre) {
  placement.origin_mm = moved(placement.origin_mm, moved(centre, centre_of(shape, placement), -1));
  return placement;
}

bool coincide(const Placement& first, const Placement& second) {
  bool same = length(moved(first.origin_mm, second.origin_mm, -1)) <= rounding * length(second.steps_mm[0]);
  for (std::size_t axis = 0; axis < first.steps_mm.size(); ++axis) {
    const Point& step = second.steps_mm[axis];
    same = same && length(moved(first.steps_mm[axis], step, -1)) <= rounding * rounding * length(step);
  }
  return same;
}

double voxel_volume(const Placement& placement) {
  return length(placement.steps_mm[0]) * length(placement.steps_mm[1]) * length(placement.steps_mm[2]);
}

std::string describe(const ImageShape& shape, const std::optional<Placement>& placement = {}) {
  return text(shape.nx, " x ", shape.ny, " x ", shape.slices, " voxels",
              placement ? text(" of ", length(placement->steps_mm[0]), " x ", length(placement->steps_mm[1]), " x ",
                               length(placement->steps_mm[2]), " mm")
                        : "");
}

/// Where a volume with no position of its own is taken to be.
Placement assumed_placement(const FilePath& file, const Volume& volume, const ImageShape& shape,
                            const Placement& target, const Checks& checks) {
  constexpr double size_tolerance = 0.01;
  const ImageShape& own_shape = volume.image.shape();
  const auto stretch = [&](std::size_t axis) {
    return volume.placement ? length(volume.placement->steps_mm[axis]) / length(target.steps_mm[axis]) : 1;
  };
  const auto differs = [&](std::size_t axis) { return std::abs(stretch(axis) - 1) > size_tolerance; };
  if (own_shape == shape) {
    if (differs(0) || differs(1) || differs(2)) {
      log::warning(file.string(), ": has ", describe(own_shape, volume.placement), " and no position, so it is taken ",
                   "as it is for the grid's ", describe(shape, target), ": check that it was made for this grid");
    }
    return target;
  }
  if (!volume.placement || own_shape.slices != shape.slices || differs(2)) {
    throw InputError(file.string(), ": has ", describe(own_shape, volume.placement),
                     " and no position, but the grid has ", describe(shape, target),
                     ": give a volume of the grid's shape, or one with patient coordinates");
  }
  checks.report(file.string(),
                doubt(Check::position, "has no position, so its slices are taken to be centred on the grid's"));
  Placement placement = target;
  for (const std::size_t axis : {0, 1}) {
    placement.steps_mm[axis] = moved({}, target.steps_mm[axis], stretch(axis));
  }
  return centred(placement, own_shape, centre_of(shape, target));
}

Placement source_placement(const FilePath& file, const Volume& volume, const ImageShape& shape, const Placement& target,
                           const Checks& checks) {
  if (!volume.placement || !volume.placement->has_position) {
    return assumed_placement(file, volume, shape, target, checks);
  }
  if (target.has_position) {
    return *volume.placement;
  }
  const Placement placement = centred(*volume.placement, volume.image.shape(), centre_of(shape, target));
  if (volume.image.shape() != shape || !coincide(placement, target)) {
    log::warning(file.string(),
                 ": has patient coordinates but the grid has no position, so the two are taken to share ",
                 "their centre, with the grid's first slice nearest the ", target.steps_mm[2][2] < 0 ? "head" : "feet",
                 ": check the result");
  }
  return placement;
}

/// The whole grid; or just these slices, if the volume has as many and there are no positions to go by. A size that
/// the grid lacks is taken from the volume.
PatientGrid target_grid(const FilePath& file, const Volume& volume, const PatientGrid& grid, Range slices,
                        bool shifted) {
  const PatientGrid own = nearest_grid(volume);
  const bool only_these = !(own.axis.first_row_mm && grid.axis.first_row_mm) && own.shape.slices == slices.size();
  PatientGrid target = only_these ? grid.cut(slices) : grid;
  if (!target.placement()) {
    if (own.shape != target.shape || shifted) {
      throw InputError(file.string(), ": has ", describe(own.shape), " and the grid has ", describe(target.shape),
                       ", whose size is unknown, so it cannot be ", shifted ? "shifted" : "resampled",
                       ": give --voxel-size and --slice-size");
    }
    target.spacing = {grid.spacing.voxel_size_mm.value_or(own.spacing.voxel_size_mm.value_or(1)),
                      grid.spacing.slice_size_mm.value_or(own.spacing.slice_size_mm.value_or(1))};
  }
  return target;
}

/// A DICOM attribute's words, whatever their case, padding and separators.
std::string identity(const Study& study, const std::string& keyword) {
  std::string value = study.dicom.contains(keyword) ? lower_case(study.dicom.at(keyword)) : "";
  std::ranges::replace_if(
      value, [](char letter) { return letter == '^' || letter == ',' || letter == '='; }, ' ');
  std::istringstream words(value);
  std::string plain;
  for (std::string word; words >> word;) {
    plain += (plain.empty() ? "" : " ") + word;
  }
  return plain;
}

}  // namespace

std::optional<Placement> PatientGrid::placement() const {
  if (!spacing.voxel_size_mm || !spacing.slice_size_mm) {
    return std::nullopt;
  }
  const double size = *spacing.voxel_size_mm;
  const double rise = axis.rows_run_to_feet ? -*spacing.slice_size_mm : *spacing.slice_size_mm;
  const auto& [x, y, z] = axis.directions;
  const Placement placement{.steps_mm{moved({}, x, size), moved({}, y, size), moved({}, z, rise)},
                            .has_position = axis.first_row_mm.has_value()};
  return centred(placement, {1, shape.ny, shape.nx}, axis.first_row_mm.value_or(Point{}));
}

PatientGrid PatientGrid::cut(Range slices) const {
  PatientGrid part{{slices.size(), shape.ny, shape.nx}, spacing, axis};
  if (const std::optional<Placement> whole = placement(); whole && axis.first_row_mm) {
    part.axis.first_row_mm = moved(*axis.first_row_mm, whole->steps_mm[2], static_cast<double>(slices.begin));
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
  const auto count = [&](std::size_t axis) {
    return Index{std::llround(static_cast<double>(sides(volume.image.shape())[axis]) * sizes_mm[axis] / voxel_size_mm)};
  };
  PatientGrid grid{.shape{volume.image.shape().slices, count(1), count(0)},
                   .spacing{voxel_size_mm, sizes_mm[2]},
                   .axis{.rows_run_to_feet = own.steps_mm[2][2] < 0}};
  if (own.has_position) {
    const double half_mm = static_cast<double>(grid.shape.slices - 1) / 2 * sizes_mm[2];
    grid.axis.first_row_mm =
        moved(centre_of(volume.image.shape(), own), {0, 0, grid.axis.rows_run_to_feet ? half_mm : -half_mm});
  }
  return grid;
}

Aligned align(const FilePath& file, Volume volume, const ImageShape& shape, const Placement& target,
              const std::optional<Point>& shift_mm, const Checks& checks) {
  Placement source = source_placement(file, volume, shape, target, checks);
  source.origin_mm = moved(source.origin_mm, shift_mm.value_or(Point{}));
  if (volume.image.shape() == shape && coincide(source, target)) {
    return {std::move(volume.image)};
  }
  Resampled result = about_file(file, [&] { return resample(volume.image, source, shape, target); });
  if (std::ranges::max(result.coverage.values()) <= 0) {
    const Point gap = moved(centre_of(shape, target), centre_of(volume.image.shape(), source), -1);
    throw InputError(file.string(), ": does not overlap the grid, whose centre is ", gap[0], ",", gap[1], ",", gap[2],
                     " mm from its own: check that they are of one study and bed position");
  }
  log::detail(file.string(), ": resampled from ", describe(volume.image.shape(), source), " to ",
              describe(shape, target));
  if (volume.units == Units::counts) {
    scale(result.image, voxel_volume(target) / voxel_volume(source));
  }
  return {std::move(result.image), std::move(result.coverage)};
}

Aligned align(const FilePath& file, Volume volume, const PatientGrid& grid, Range slices,
              const std::optional<Point>& shift_mm, const Checks& checks) {
  const PatientGrid target = target_grid(file, volume, grid, slices, shift_mm.has_value());
  Aligned aligned =
      align(file, std::move(volume), target.shape, target.placement().value_or(Placement{}), shift_mm, checks);
  if (target.shape.slices == slices.size()) {
    return aligned;
  }
  return {cut(std::move(aligned.image), slices),
          aligned.coverage ? std::optional(cut(std::move(*aligned.coverage), slices)) : std::nullopt};
}

Placements place(const FilePath& file, const Volume& volume, const PatientGrid& grid, Range slices,
                 const Checks& checks) {
  const PatientGrid target = target_grid(file, volume, grid, slices, false);
  Placement to = target.placement().value_or(Placement{});
  const Placement from = source_placement(file, volume, target.shape, to, checks);
  if (target.shape.slices != slices.size()) {
    to.origin_mm = moved(to.origin_mm, to.steps_mm[2], static_cast<double>(slices.begin));
  }
  return {from, to};
}

void compare_studies(const FilePath& file, const Study& study, const FilePath& other_file, const Study& other,
                     const Checks& checks) {
  for (const std::string keyword : {"PatientID", "PatientBirthDate", "PatientName"}) {
    const std::string own = identity(study, keyword);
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
  if (!study.frame_of_reference.empty() && !other.frame_of_reference.empty()) {
    checks.report(file.string(),
                  study.frame_of_reference == other.frame_of_reference
                      ? passed(Check::frame_of_reference, "the files have one frame of reference")
                      : refusal(Check::frame_of_reference, "its frame of reference differs from that of ",
                                other_file.string(), ", so its coordinates do not place it: give one that was taken ",
                                "with the scan, or registered to it"));
  }
}

void compare_frames(const FilePath& file, const Study& study, const FilePath& other_file, const Study& other) {
  compare_studies(file, study, other_file, other, log::checks());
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
