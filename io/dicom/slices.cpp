#include "io/dicom/slices.hpp"

#include <Eigen/Geometry>
#include <algorithm>

#include "io/dicom/frame_order.hpp"
#include "io/dicom/kind.hpp"

namespace osem::dicom {
namespace {

using Vector = Eigen::Vector3d;

/// A slice as its own attributes place it.
struct SlicePlane {
  Slice slice{};
  double order = 0;
  Vector position = Vector::Zero();
  Vector along_row = Vector::UnitX();
  Vector along_column = Vector::UnitY();
  double thickness_mm = 1;
  bool has_size = false;
  bool has_position = false;
  bool has_direction = false;

  [[nodiscard]] Vector normal() const { return along_row.cross(along_column).normalized(); }
};

SlicePlane read_plane(const Item& with_position, const Item& with_orientation, const Item& with_measures) {
  SlicePlane plane;
  const std::vector<double> cosines = with_orientation.numbers(DCM_ImageOrientationPatient, 6);
  if (!cosines.empty()) {
    const Vector row(cosines.data());
    const Vector column(cosines.data() + 3);
    if (std::abs(row.cross(column).norm() - 1) > 0.02) {
      throw InputError(text(Tag(DCM_ImageOrientationPatient)), " is ",
                       with_orientation.text(DCM_ImageOrientationPatient),
                       ", which is not two perpendicular unit vectors: mend it");
    }
    plane.along_row = row.normalized();
    plane.along_column = column.normalized();
    plane.has_direction = true;
  }
  if (const std::vector<double> position = with_position.numbers(DCM_ImagePositionPatient, 3); !position.empty()) {
    plane.position = Vector(position.data());
    plane.has_position = !cosines.empty();
  }
  const std::vector<double> spacing = with_measures.numbers(DCM_PixelSpacing, 2);
  plane.has_size = !spacing.empty() && std::ranges::min(spacing) > 0;
  if (plane.has_size) {
    plane.along_row *= spacing[1];
    plane.along_column *= spacing[0];
  }
  const double thickness = with_measures.number(DCM_SliceThickness).value_or(0);
  plane.thickness_mm = thickness > 0 ? thickness : plane.along_row.norm();
  return plane;
}

/// One position, of the first slice, and a signed step along the normal.
std::vector<SlicePlane> nm_planes(const Item& root, Index frames) {
  if (root.number(DCM_NumberOfTimeSlots) > 1) {
    throw InputError("holds ", root.text(DCM_NumberOfTimeSlots), " time slots of a gated image: export one");
  }
  const Item detector = root.item(DCM_DetectorInformationSequence);
  const auto holder = [&](Tag tag) { return detector.text(tag).empty() ? root : detector; };
  SlicePlane first = read_plane(holder(DCM_ImagePositionPatient), holder(DCM_ImageOrientationPatient), root);
  first.slice.scale = read_scale(root);
  double step_mm = root.number(DCM_SpacingBetweenSlices).value_or(0);
  if (step_mm == 0) {
    step_mm = -first.thickness_mm;
    first.has_position = first.has_direction = false;  // The slices could run either way.
  }
  first.thickness_mm = step_mm;
  const std::vector<Index> indices = read_vector(root, DCM_SliceVector, frames);
  std::vector<SlicePlane> planes(frames, first);
  for (Index frame = 0; frame < frames; ++frame) {
    planes[frame].order = static_cast<double>(indices.empty() ? frame : indices[frame]);
    planes[frame].position += planes[frame].order * step_mm * first.normal();
  }
  return planes;
}

/// Each frame has a position: in functional groups, or for a single frame among the file's own attributes.
std::vector<SlicePlane> placed_planes(const Item& root, Index frames) {
  const Item shared = root.item(DCM_SharedFunctionalGroupsSequence);
  std::vector<Item> groups = root.items(DCM_PerFrameFunctionalGroupsSequence);
  if (std::max<Index>(std::ssize(groups), 1) != frames) {
    throw InputError("has ", frames, " frames but ", groups.size(), " items in ",
                     Tag(DCM_PerFrameFunctionalGroupsSequence), " to place them: export it again");
  }
  groups.resize(frames);
  std::vector<SlicePlane> planes;
  for (const Item& own : groups) {
    const auto group = [&](Tag sequence, Item fallback) {
      return own.item(sequence).exists() ? own.item(sequence)
                                         : (shared.item(sequence).exists() ? shared.item(sequence) : fallback);
    };
    SlicePlane plane = read_plane(group(DCM_PlanePositionSequence, root), group(DCM_PlaneOrientationSequence, root),
                                  group(DCM_PixelMeasuresSequence, root));
    if (!plane.has_position || !plane.has_size) {
      throw InputError("lacks one of ", Tag(DCM_ImagePositionPatient), ", ", Tag(DCM_ImageOrientationPatient), " and ",
                       Tag(DCM_PixelSpacing), ", so it cannot be placed: export it again");
    }
    plane.slice.scale =
        read_scale(root, group(DCM_PixelValueTransformationSequence, root),
                   group(DCM_RealWorldValueMappingSequence, root.item(DCM_RealWorldValueMappingSequence)));
    plane.order = plane.position.dot(plane.normal());
    planes.push_back(plane);
  }
  return planes;
}

std::vector<SlicePlane> read_planes(const File& file, ImageShape& shape) {
  const Item root = file.root();
  if (kind_of(root) != Kind::volume) {
    throw InputError("holds ", describe_kind(root), ", not a volume");
  }
  const ImageShape own = file.shape();
  if (shape.slices > 0 && (own.ny != shape.ny || own.nx != shape.nx)) {
    throw InputError("is ", own.ny, " x ", own.nx, " but other slices are ", shape.ny, " x ", shape.nx, ": remove it");
  }
  shape = {shape.slices + own.slices, own.ny, own.nx};
  const bool is_nm = !root.text(DCM_SliceVector).empty() || root.text(DCM_ImageType, 2).starts_with("RECON");
  return is_nm && (own.slices > 1 || root.text(DCM_ImagePositionPatient).empty()) ? nm_planes(root, own.slices)
                                                                                  : placed_planes(root, own.slices);
}

/// The direction from each slice to the next, scaled to advance 1 mm along their normal.
Vector stacking_line(const std::vector<SlicePlane>& planes, const std::vector<double>& offsets_mm) {
  Vector line = (planes.back().position - planes.front().position) / offsets_mm.back();
  const double tolerance_mm = std::max(0.15 * offsets_mm.back() / static_cast<double>(planes.size() - 1), 0.1);
  for (std::size_t index = 0; index < planes.size(); ++index) {
    const double aside_mm = (planes[index].position - planes.front().position - offsets_mm[index] * line).norm();
    if (aside_mm > tolerance_mm) {
      throw InputError("has slices that are not on one line: one is ", aside_mm, " mm aside; keep one acquisition");
    }
  }
  return line;
}

/// Fills the stack's number of slices and their sources, and returns the step between them.
Vector space_evenly(const std::vector<SlicePlane>& planes, SliceStack& stack) {
  const SlicePlane& first = planes.front();
  if (planes.size() == 1) {
    return first.normal() * first.thickness_mm;
  }
  std::vector<double> offsets_mm(planes.size());
  std::ranges::transform(planes, offsets_mm.begin(), [&](const SlicePlane& plane) {
    return std::abs((plane.position - first.position).dot(first.normal()));
  });
  // Labels must not be mixed, nor the counts in voxels of different sizes.
  const Units units = first.slice.scale.units;
  EvenSlices even = even_slices(offsets_mm, units != Units::unknown && units != Units::counts, stack.findings);
  stack.blends = std::move(even.blends);
  if (!stack.blends.empty()) {
    stack.shape.slices = std::ssize(stack.blends);
  }
  return stacking_line(planes, offsets_mm) * even.step_mm;
}

Point to_point(const Vector& vector) { return {vector[0], vector[1], vector[2]}; }

}  // namespace

SliceStack stack_slices(const std::vector<SeriesFile>& files) {
  SliceStack stack;
  std::vector<SlicePlane> planes;
  for (std::size_t file = 0; file < files.size(); ++file) {
    files[file].about([&] {
      Index frame = 0;
      for (SlicePlane& plane : read_planes(files[file].file, stack.shape)) {
        plane.slice.file = file;
        plane.slice.frame = frame++;
        planes.push_back(plane);
        if (!plane.along_row.isApprox(planes[0].along_row, 1e-3) ||
            !plane.along_column.isApprox(planes[0].along_column, 1e-3)) {
          throw InputError("has a slice whose orientation or pixel size differs from the first one's: remove it");
        }
      }
    });
  }
  std::ranges::stable_sort(planes, {}, &SlicePlane::order);
  const SlicePlane& first = planes.front();
  const Vector step = space_evenly(planes, stack);
  check_shape(stack.shape);
  if (first.has_size) {
    stack.placement = {to_point(first.position),
                       {to_point(first.along_row), to_point(first.along_column), to_point(step)},
                       first.has_position};
    stack.placement->has_direction = !first.has_position && first.has_direction;
  }
  std::ranges::transform(planes, std::back_inserter(stack.slices), &SlicePlane::slice);
  return stack;
}

}  // namespace osem::dicom
