#include "recon/model/volume_placing.hpp"

#include <algorithm>
#include <cmath>

namespace osem {
namespace {

/// How far apart the ends of two stacks are when their middles meet.
double overhang_mm(const ImageShape& shape, double slice_mm, const TargetVoxels& target) {
  return std::abs(static_cast<double>(shape.slices) * slice_mm -
                  static_cast<double>(target.shape.slices) * length_of(target.placement.steps_mm[2])) /
         2;
}

/// A volume with patient coordinates, on voxels with none.
Placement share_centre(const Volume& volume, const TargetVoxels& target, bool is_shifted,
                       std::vector<Finding>& findings) {
  const ImageShape& shape = volume.image.shape();
  const Placement placement = centred_on(*volume.placement, shape, volume_centre(target.shape, target.placement));
  if (shape == target.shape && coincide(placement, target.placement)) {
    return placement;
  }
  // More than the couch moves between the two halves of a study that were planned alike.
  constexpr double most_overhang_mm = 50;
  const double doubt_mm = overhang_mm(shape, length_of(placement.steps_mm[2]), target);
  const char* fact = "has patient coordinates but the grid has no position";
  if (doubt_mm > most_overhang_mm && !is_shifted) {
    findings.push_back(refusal(Check::position, fact, ", and their lengths differ by ", 2 * doubt_mm,
                               " mm, so their centres need not meet: cut it to the scan's rows"));
  } else {
    findings.push_back(doubt(Check::position, fact, ", so the two are taken to share their centre, with the grid's ",
                             "first slice nearest the ", target.placement.steps_mm[2][2] < 0 ? "head" : "feet",
                             "; their lengths differ by ", 2 * doubt_mm, " mm: check the result"));
  }
  return placement;
}

/// The volume's own sizes; or the target's, where it has none or they only round differently.
Point assumed_sizes_mm(const Volume& volume, const TargetVoxels& target) {
  constexpr double tolerance = 0.01;
  const ImageShape& shape = volume.image.shape();
  const Point theirs = voxel_sizes_mm(target.placement);
  Point sizes = volume.placement ? voxel_sizes_mm(*volume.placement) : theirs;
  // Writers put 1 where they know no size.
  if (shape == target.shape && sizes == Point{1, 1, 1}) {
    return theirs;
  }
  const std::array as_many{shape.nx == target.shape.nx, shape.ny == target.shape.ny,
                           shape.slices == target.shape.slices};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (as_many[axis] && std::abs(sizes[axis] / theirs[axis] - 1) <= tolerance) {
      sizes[axis] = theirs[axis];
    }
  }
  return sizes;
}

/// Where the volume's x, y and slices run in the target's coordinates.
Directions assumed_directions(const Volume& volume, const TargetVoxels& target, std::vector<Finding>& findings) {
  const Placement own = volume.placement.value_or(Placement{});
  Directions directions = directions_of(target.placement);
  if (knows_direction(own)) {
    // A reader that turns a volume from the gantry's axes says so in a finding.
    const bool was_turned = std::ranges::any_of(volume.findings, [](const Finding& finding) {
      return finding.check == Check::position && finding.verdict == Verdict::passed;
    });
    if (was_turned && !target.gantry && !target.placement.has_position) {
      findings.push_back(refusal(Check::position, "is turned by how its patient lay, but the scan is not: give both ",
                                 "headers the same `patient orientation` and `patient rotation`"));
    }
    const Directions its = directions_of(own);
    const bool is_oblique = upright_directions(its) != AxisPosition{}.directions;
    const bool is_opposed = knows_direction(target.placement) && its[2][2] * directions[2][2] < 0;
    directions[2] = stepped({}, directions[2], is_opposed ? -1 : 1);
    return is_oblique ? its : directions;
  }
  if (target.gantry && own.from_axis) {
    return {(*target.gantry)[0], (*target.gantry)[1], directions[2]};
  }
  if (target.gantry) {
    findings.push_back(refusal(Check::position, "has no position, and the patient did not lie supine and head first, ",
                               "so its axes may be the patient's, as in osem's images, or the gantry's: save it with ",
                               "the image's affine, or as Interfile in the gantry's axes"));
  } else if (own.from_axis && directions[2][2] > 0 && target.shape.slices > 1) {
    findings.push_back(refusal(Check::position, "does not say which way its slices run, and the grid's run to the ",
                               "head, unlike Interfile's: add `patient orientation` to its header"));
  }
  return directions;
}

/// A volume with no position shares the target's axis and its middle slice.
Placement share_axis(const Volume& volume, const TargetVoxels& target, std::vector<Finding>& findings) {
  const ImageShape& shape = volume.image.shape();
  const std::string facts =
      text("has ", describe_voxels(shape, volume.placement), " and no position, but the grid has ",
           describe_voxels(target.shape, target.placement));
  const char* remedy = ": give a volume of the grid's voxels, or one with patient coordinates";
  if (!volume.placement && shape != target.shape) {
    throw InputError(facts, remedy);
  }
  const bool from_axis = volume.placement && volume.placement->from_axis;
  const Point sizes = assumed_sizes_mm(volume, target);
  const Point theirs = voxel_sizes_mm(target.placement);
  // Slices of half the thickness may lie on and between the grid's, but one slice more or less is at an unknown end.
  if (overhang_mm(shape, sizes[2], target) > 0.4 * std::max(sizes[2], theirs[2])) {
    findings.push_back(refusal(Check::position, facts, remedy));
  } else if (!from_axis && (shape != target.shape || sizes != theirs)) {
    findings.push_back(doubt(Check::position, facts, ", so the two are taken to share their centre"));
  }

  const Directions directions = assumed_directions(volume, target, findings);
  Placement placement;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    placement.steps_mm[axis] = stepped({}, directions[axis], sizes[axis]);
  }
  Point centre = volume_centre(target.shape, target.placement);
  if (from_axis) {
    const Point own = volume_centre(shape, *volume.placement);
    const Point on_axis =
        target.placement.from_axis && !target.placement.has_position ? Point{0, 0, centre[2]} : centre;
    centre = stepped(stepped(on_axis, directions[0], own[0]), directions[1], own[1]);
  }
  return centred_on(placement, shape, centre);
}

}  // namespace

std::string describe_voxels(const ImageShape& shape, const std::optional<Placement>& placement) {
  const auto [x, y, z] = voxel_sizes_mm(placement.value_or(Placement{}));
  return text(shape.nx, " x ", shape.ny, " x ", shape.slices, " voxels",
              placement ? text(" of ", x, " x ", y, " x ", z, " mm") : "");
}

bool coincide(const Placement& first, const Placement& second) {
  constexpr double rounding = 1e-3;
  bool same = length_of(stepped(first.origin_mm, second.origin_mm, -1)) <= rounding * length_of(second.steps_mm[0]);
  for (std::size_t axis = 0; axis < first.steps_mm.size(); ++axis) {
    const Point& step = second.steps_mm[axis];
    same = same && length_of(stepped(first.steps_mm[axis], step, -1)) <= rounding * rounding * length_of(step);
  }
  return same;
}

Placement placement_on(const TargetVoxels& target, const FilePath& file, const Volume& volume, bool is_shifted,
                       const Checks& checks) {
  std::vector<Finding> findings = volume.findings;
  const Placement placement = about_file(file, [&] {
    if (!volume.placement || !volume.placement->has_position) {
      return share_axis(volume, target, findings);
    }
    return target.placement.has_position ? *volume.placement : share_centre(volume, target, is_shifted, findings);
  });
  checks.report(file.string(), findings);
  return placement;
}

}  // namespace osem
