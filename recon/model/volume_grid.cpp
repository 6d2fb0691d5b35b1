#include "recon/model/volume_grid.hpp"

#include <algorithm>
#include <cmath>

#include "data/tilt.hpp"
#include "recon/model/volume_placing.hpp"

namespace osem {
namespace {

/// Files round their positions. An offset within this share of a voxel of a whole number is that number.
constexpr double offset_rounding = 0.01;

using Axes = std::array<Cut::Axis, 3>;

double snapped(double voxels) {
  return std::abs(voxels - std::round(voxels)) < offset_rounding ? std::round(voxels) : voxels;
}

/// The outer faces of some rows, along the axis that they were mapped to.
struct Faces {
  Faces(const Cut::Axis& z, Range rows) {
    const auto face = [&](Index row) { return z.first + (static_cast<double>(row) - 0.5) * z.step; };
    low = std::min(face(rows.begin), face(rows.end));
    high = std::max(face(rows.begin), face(rows.end));
  }

  /// The slices that have half of themselves between them, or half a row.
  [[nodiscard]] Range slices(double row) const {
    const double margin = std::max(0.0, 1 - row) / 2 + offset_rounding;
    return {std::llround(std::ceil(low - margin)), std::llround(std::floor(high + margin)) + 1};
  }

  double low;
  double high;
};

Placement bed_placement(const BedRows& bed) {
  const std::optional<Placement> placement = bed.grid.placement();
  if (!placement || !placement->has_position) {
    throw InputError(bed.name, ": does not say where it is in the patient, so it cannot be joined to other bed ",
                     "positions: for an image of each scan, use `osem batch`");
  }
  if (!std::isfinite(length_of(placement->origin_mm)) || !is_slight_tilt(camera_axes_of(*placement))) {
    throw InputError(bed.name, ": its axes are not the patient's, so it cannot be joined: reconstruct it alone");
  }
  return *placement;
}

/// Where a bed's voxels are among those of the top one, once its small tilt against that is taken out.
Axes axes_in(const BedRows& top, const BedRows& bed, const Checks& checks) {
  const Directions directions = camera_axes_of(bed_placement(top));
  const Placement theirs = straightened(bed_placement(top), top.grid.shape, directions).placement;
  const auto [own, moved_mm] = straightened(bed_placement(bed), bed.grid.shape, directions);
  const double row_mm = std::abs(own.steps_mm[2][2]);
  const std::string tilt =
      text("its axes are tilted against those of the top bed, by ", moved_mm, " mm at its corners");
  if (moved_mm > row_mm) {
    throw InputError(bed.name, ": ", tilt, ", so it cannot be joined: reconstruct it alone");
  }
  if (moved_mm > row_mm / 4) {
    checks.report(bed.name, doubt(Check::position, tilt, "; it is joined as if they were not"));
  }
  Axes axes;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double step_mm = theirs.steps_mm[axis][axis];
    const double step = own.steps_mm[axis][axis] / step_mm;
    if (std::abs(std::abs(step) - 1) > 1e-4 || bed.grid.shape.nx != top.grid.shape.nx ||
        bed.grid.shape.ny != top.grid.shape.ny) {
      throw InputError(bed.name, ": has ", describe_voxels(bed.grid.shape, own), ", but ", top.name, " has ",
                       describe_voxels(top.grid.shape, theirs), ": give beds of one protocol");
    }
    axes[axis] = {snapped((own.origin_mm[axis] - theirs.origin_mm[axis]) / step_mm), std::round(step)};
  }
  constexpr double farthest_mm = 5000;
  if (4 * std::abs(axes[0].first) > static_cast<double>(bed.grid.shape.nx) ||
      4 * std::abs(axes[1].first) > static_cast<double>(bed.grid.shape.ny) ||
      std::abs(axes[2].first) * row_mm > farthest_mm) {
    const Point gap = stepped(own.origin_mm, theirs.origin_mm, -1);
    throw InputError(bed.name, ": lies ", gap[0], ",", gap[1], ",", gap[2], " mm from ", top.name,
                     ", too far for another position of one couch: give beds of one examination");
  }
  return axes;
}

const BedRows& top_bed(std::span<const BedRows> beds) {
  return *std::ranges::max_element(beds, {}, [&](const BedRows& bed) {
    const Placement own = beds.size() > 1 ? bed_placement(bed) : Placement{};
    const Cut::Axis z_mm{own.origin_mm[2], own.steps_mm[2][2]};
    return std::pair(Faces(z_mm, bed.active).high, Faces(z_mm, {0, bed.grid.shape.slices}).high);
  });
}

/// `axes` are in rows, which are `row_mm` apart.
void check_joints(std::span<const BedRows> beds, std::span<const Axes> axes, double row_mm, const Checks& checks) {
  const auto faces = [&](std::size_t bed, Range rows) { return Faces(axes[bed][2], rows); };
  for (std::size_t bed = 0; bed < beds.size(); ++bed) {
    const Faces whole = faces(bed, {0, beds[bed].grid.shape.slices});
    const Faces own = faces(bed, beds[bed].active);
    // Of the beds that start before this one, that which reaches furthest.
    std::optional<std::pair<double, std::size_t>> before;
    for (std::size_t other = 0; other < beds.size(); ++other) {
      const Faces theirs = faces(other, {0, beds[other].grid.shape.slices});
      if (other < bed && std::max(std::abs(theirs.low - whole.low), std::abs(theirs.high - whole.high)) < 0.5) {
        throw InputError(beds[bed].name, ": is at the same position as ", beds[other].name, ": give each bed once");
      }
      if (const Faces active = faces(other, beds[other].active); active.low < own.low) {
        before = std::max(before, std::optional(std::pair(active.high, other)));
      }
    }
    if (before && snapped(own.low - before->first) > 0) {
      checks.report(beds[bed].name, doubt(Check::position, "there is a gap of ", (own.low - before->first) * row_mm,
                                          " mm between its active rows and those of ", beds[before->second].name,
                                          "; any slice in the gap is 0: check that no bed is missing"));
    }
  }
}

std::vector<Range> joined_runs(std::vector<Range> runs) {
  std::ranges::sort(runs, {}, &Range::begin);
  std::vector<Range> all;
  for (const Range run : runs) {
    if (!all.empty() && run.begin <= all.back().end) {
      all.back().end = std::max(all.back().end, run.end);
    } else {
      all.push_back(run);
    }
  }
  return all;
}

}  // namespace

VolumeGrid plan_volume(std::span<const BedRows> beds, const GridOptions& options, const Checks& checks) {
  const BedRows& top = top_bed(beds);
  const std::optional<double> row_mm = top.grid.spacing.slice_size_mm;
  if (options.thickness_mm && !row_mm) {
    throw InputError(top.name, ": gives no distance between rows, which slices of their own need: give {slice_size}");
  }
  std::vector<Axes> axes;
  Range rows{0, top.grid.shape.slices};
  for (const BedRows& bed : beds) {
    axes.push_back(&bed == &top ? Axes{} : axes_in(top, bed, checks));
    const Faces own(axes.back()[2], {0, bed.grid.shape.slices});
    // A row is added if its middle is within a bed.
    rows = {std::min<Index>(rows.begin, std::llround(own.low + 0.5 + offset_rounding)),
            std::max<Index>(rows.end, std::llround(own.high + 0.5 - offset_rounding))};
  }
  check_joints(beds, axes, row_mm.value_or(1), checks);

  // In rows, as is where the first slice's middle lies.
  const double ratio = options.thickness_mm && row_mm ? *options.thickness_mm / *row_mm : 1;
  const double thickness = std::abs(ratio - 1) < 1e-4 ? 1 : ratio;
  constexpr double most_ratio = 64;
  if (thickness > most_ratio || thickness < 1 / most_ratio) {
    throw InputError("{voxel_size} makes slices ", thickness,
                     " times as thick as the rows: give their thickness in mm");
  }
  const Index slices =
      options.slices.value_or(std::llround(std::ceil(snapped(static_cast<double>(rows.size()) / thickness))));
  const double first =
      static_cast<double>(rows.begin + rows.end - 1) / 2 - static_cast<double>(slices - 1) / 2 * thickness;

  VolumeGrid volume{top.grid, {0, slices}, {}, {}};
  volume.grid.shape.slices = slices;
  check_shape(volume.grid.shape);
  volume.grid.spacing.slice_size_mm = thickness == 1 ? row_mm : options.thickness_mm;
  if (const std::optional<Placement> own = top.grid.placement(); own && top.grid.axis.first_row_mm) {
    volume.grid.axis.first_row_mm = stepped(*top.grid.axis.first_row_mm, own->steps_mm[2], first);
  }
  if (beds.size() == 1 && thickness == 1 && slices == rows.size()) {
    return {volume.grid, top.solved, {}, {top.active}};
  }
  for (std::size_t bed = 0; bed < beds.size(); ++bed) {
    Cut::Axis& z = axes[bed][2];
    z = {(z.first - first) / thickness, z.step / thickness};
    const Faces solved(z, beds[bed].solved);
    volume.solved = {std::min<Index>(volume.solved.begin, std::llround(std::floor(snapped(solved.low + 0.5)))),
                     std::max<Index>(volume.solved.end, std::llround(std::ceil(snapped(solved.high + 0.5))))};
    volume.measured.push_back(Faces(z, beds[bed].active).slices(std::abs(z.step)));
  }
  volume.measured = joined_runs(volume.measured);
  if (runs_within(volume.measured, {0, slices}).empty()) {
    throw InputError("no slice of the grid faces an active row: give more of them with {size}");
  }
  const ImageShape whole = volume.grid.cut(volume.solved).shape;
  check_shape(whole);
  for (std::size_t bed = 0; bed < beds.size(); ++bed) {
    Cut::Axis& z = axes[bed][2];
    z.first += static_cast<double>(beds[bed].solved.begin) * z.step - static_cast<double>(volume.solved.begin);
    volume.cuts.push_back({whole, axes[bed]});
  }
  return volume;
}

Placement placement_of(const Cut& cut) {
  const auto& [x, y, z] = cut.axes;
  return {{x.first, y.first, z.first}, {{{x.step, 0, 0}, {0, y.step, 0}, {0, 0, z.step}}}};
}

}  // namespace osem
