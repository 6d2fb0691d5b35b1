#include "recon/results/stitch.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "data/resample.hpp"
#include "data/support/error.hpp"
#include "data/support/parallel.hpp"

namespace osem {
namespace {

constexpr double fade_mm = 50;
constexpr double farthest_apart_mm = 5000;
/// Files round their positions. An offset within this share of a voxel of a whole number is that number.
constexpr double rounding = 0.01;

/// The bed must have passed check_bed.
Placement placement_of(const Bed& bed) { return bed.placement.value_or(Placement{}); }

double rise_mm(const Bed& bed) { return placement_of(bed).steps_mm[2][2]; }

/// The patient's z over some slices, between their outer faces.
struct Stretch {
  double bottom_mm = 0;
  double top_mm = 0;
};

Stretch stretch_of(const Bed& bed, Range slices) {
  const auto face = [&](Index slice) {
    return placement_of(bed).origin_mm[2] + (static_cast<double>(slice) - 0.5) * rise_mm(bed);
  };
  return {std::min(face(slices.begin), face(slices.end)), std::max(face(slices.begin), face(slices.end))};
}

Stretch whole(const Bed& bed) { return stretch_of(bed, {0, bed.shape.slices}); }
Stretch active(const Bed& bed) { return stretch_of(bed, bed.active); }

double snapped(double voxels) { return std::abs(voxels - std::round(voxels)) < rounding ? std::round(voxels) : voxels; }

void check_bed(const Bed& bed) {
  check_shape(bed.shape);
  if (!bed.placement || !bed.placement->has_position) {
    throw InputError(bed.name, ": gives no position in the patient, so it cannot be stitched to another bed: ",
                     "give the scanner's DICOM file, or reconstruct it alone");
  }
  const Point& origin = bed.placement->origin_mm;
  if (!std::isfinite(origin[0] + origin[1] + origin[2]) || !is_slight_tilt(camera_axes_of(*bed.placement))) {
    throw InputError(bed.name, ": its axes are not the patient's, so it cannot be stitched: reconstruct it alone");
  }
  if (bed.active.begin < 0 || bed.active.size() < 1 || bed.active.end > bed.shape.slices) {
    throw InputError(bed.name, ": its active slices are ", bed.active.begin, ":", bed.active.end, " of ",
                     bed.shape.slices, ": give {active_rows} that are among them");
  }
  if (!(bed.scale > 0 && std::isfinite(bed.scale))) {
    throw InputError(bed.name, ": its scale against the other beds is ", bed.scale, ": check its time per view");
  }
}

std::string describe_voxels(const Bed& bed) {
  const auto steps = placement_of(bed).steps_mm;
  return text(bed.shape.nx, " x ", bed.shape.ny, " voxels of ", steps[0][0], " x ", steps[1][1], " x ",
              std::abs(steps[2][2]), " mm");
}

void check_pair(const Bed& first, const Bed& second) {
  if (!first.frame_of_reference.empty() && !second.frame_of_reference.empty() &&
      first.frame_of_reference != second.frame_of_reference) {
    throw InputError(second.name, ": its frame of reference differs from that of ", first.name,
                     ", so their positions cannot be compared: give beds of one examination");
  }
  const Placement one = placement_of(first);
  const Placement other = placement_of(second);
  const auto same_size = [&](std::size_t axis) {
    constexpr double tolerance = 1e-4;
    return std::abs(std::abs(other.steps_mm[axis][axis] / one.steps_mm[axis][axis]) - 1) < tolerance;
  };
  if (first.shape.nx != second.shape.nx || first.shape.ny != second.shape.ny || !same_size(0) || !same_size(1) ||
      !same_size(2)) {
    throw InputError(second.name, ": has slices of ", describe_voxels(second), ", but ", first.name, " has ",
                     describe_voxels(first), ": give beds of one protocol");
  }
  const double top_offset_mm = std::abs(whole(first).top_mm - whole(second).top_mm);
  const double bottom_offset_mm = std::abs(whole(first).bottom_mm - whole(second).bottom_mm);
  if (std::max(top_offset_mm, bottom_offset_mm) < std::abs(rise_mm(first)) / 2) {
    throw InputError(second.name, ": is at the same position as ", first.name, ", z = ", other.origin_mm[2],
                     " mm: give each bed once");
  }
  const auto far_aside = [&](std::size_t axis, Index voxels) {
    return std::abs(one.origin_mm[axis] - other.origin_mm[axis]) >
           one.steps_mm[axis][axis] * static_cast<double>(voxels) / 4;
  };
  if (top_offset_mm > farthest_apart_mm || far_aside(0, first.shape.nx) || far_aside(1, first.shape.ny)) {
    throw InputError(second.name, ": lies ", other.origin_mm[0] - one.origin_mm[0], ",",
                     other.origin_mm[1] - one.origin_mm[1], ",", other.origin_mm[2] - one.origin_mm[2], " mm from ",
                     first.name, ", too far for another position of one couch: give beds of one examination");
  }
}

/// Never 0, so that a slice that only one bed's very edge reaches still takes its value.
double fade(double distance_mm) {
  constexpr double least = 1e-3;
  const double share = std::clamp(distance_mm / fade_mm, least, 1.0);
  return std::pow(share * share * (3 - 2 * share), 2);
}

/// How far in from an end of its active slices a bed's image may be off. Counts spread onto the last rows from the body
/// beyond them. With too few spare slices there to take those, the last slices do, and the error rings inwards.
double doubtful_mm(double spare_mm) {
  constexpr double response_mm = 10;
  return spare_mm >= response_mm ? response_mm : 4 * response_mm;
}

/// Dead slices become 0, so that resampling within the slices cannot read them.
Image only_active(const Image& image, Range slices) {
  Image result(image.shape(), 0.0F);
  std::ranges::copy(image.values(slices), result.values(slices).begin());
  return result;
}

}  // namespace

Stitcher::Stitcher(std::vector<Bed> beds) : beds_(std::move(beds)), shifts_(beds_.size()) {
  if (beds_.empty()) {
    throw InputError("there is no bed to stitch");
  }
  std::ranges::for_each(beds_, check_bed);
  straighten_beds();
  for (std::size_t bed = 0; bed < beds_.size(); ++bed) {
    for (std::size_t earlier = 0; earlier < bed; ++earlier) {
      check_pair(beds_[earlier], beds_[bed]);
    }
  }
  std::vector<Index> order(beds_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater{}, [&](Index bed) {
    return std::tuple(active(beds_[bed]).top_mm, whole(beds_[bed]).top_mm, whole(beds_[bed]).bottom_mm);
  });
  plan_grid(beds_[order.front()]);
  for (const Index bed : order) {
    plan_bed(bed);
  }
  check_joints(order);
  placement_ = grid_;
  placement_.origin_mm = to_patient(directions_, grid_.origin_mm);
  std::ranges::for_each(placement_.steps_mm, [&](Point& step) { step = to_patient(directions_, step); });
  for (Index slice = 0; slice < shape_.slices; ++slice) {
    std::vector<Term>& terms = terms_[slice];
    if (terms.empty()) {
      continue;
    }
    const double sum = std::accumulate(terms.begin(), terms.end(), 0.0,
                                       [](double so_far, const Term& term) { return so_far + term.weight; });
    std::ranges::for_each(terms, [&](Term& term) { term.weight /= sum; });
    if (measured_.empty() || measured_.back().end < slice) {
      measured_.push_back({slice, slice});
    }
    ++measured_.back().end;
  }
}

void Stitcher::straighten_beds() {
  const auto height = [](const Bed& bed) { return std::pair(whole(bed).top_mm, camera_axes_of(placement_of(bed))); };
  directions_ = height(std::ranges::max(beds_, {}, height)).second;
  for (Bed& bed : beds_) {
    const double size_mm = std::abs(rise_mm(bed));
    const auto [placement, moved_mm] = straightened(placement_of(bed), bed.shape, directions_);
    bed.placement = placement;
    const std::string facts =
        text(bed.name, ": its axes are tilted against those of the top bed, by ", moved_mm, " mm at its corners");
    if (moved_mm > size_mm) {
      throw InputError(facts, ", so it cannot be stitched: reconstruct it alone");
    }
    if (moved_mm > size_mm / 4) {
      warnings_.push_back(facts + "; it is joined as if they were not");
    }
  }
}

void Stitcher::plan_grid(const Bed& top) {
  const double size_mm = std::abs(rise_mm(top));
  const Stretch own = whole(top);
  // A slice is added if its centre is within a bed.
  const auto slices_in = [&](double length_mm) { return Index{std::llround(length_mm / size_mm - rounding)}; };
  Index above = 0;
  Index below = 0;
  for (const Bed& bed : beds_) {
    above = std::max(above, slices_in(whole(bed).top_mm - own.top_mm));
    below = std::max(below, slices_in(own.bottom_mm - whole(bed).bottom_mm));
  }
  shape_ = {above + top.shape.slices + below, top.shape.ny, top.shape.nx};
  check_shape(shape_);
  grid_ = placement_of(top);
  grid_.origin_mm[2] -= static_cast<double>(rise_mm(top) < 0 ? above : below) * rise_mm(top);
  terms_.resize(shape_.slices);
}

void Stitcher::plan_bed(Index index) {
  const Bed& bed = beds_[index];
  const Placement own = placement_of(bed);
  const auto is_aside = [&](std::size_t axis) {
    return snapped((own.origin_mm[axis] - grid_.origin_mm[axis]) / own.steps_mm[axis][axis]) != 0;
  };
  if (is_aside(0) || is_aside(1)) {
    Placement to = own;
    to.origin_mm = {grid_.origin_mm[0], grid_.origin_mm[1], own.origin_mm[2]};
    const ImageShape one_slice{1, shape_.ny, shape_.nx};
    shifts_[index] = Shift{to, resample(Image(one_slice, 1.0F), own, one_slice, to).coverage};
  }
  const auto first = static_cast<double>(bed.active.begin);
  const auto last = static_cast<double>(bed.active.end - 1);
  for (Index slice = 0; slice < shape_.slices; ++slice) {
    const double z_mm = grid_.origin_mm[2] + static_cast<double>(slice) * grid_.steps_mm[2][2];
    const double place = snapped((z_mm - own.origin_mm[2]) / rise_mm(bed));
    const double slices_from_edge = std::min(place - first, last - place) + 0.5;
    if (slices_from_edge < -rounding) {
      continue;
    }
    const double weight = fade(slices_from_edge * std::abs(rise_mm(bed))) / bed.scale;
    const double inside = std::clamp(place, first, last);
    const auto before = static_cast<Index>(inside);
    const double share = inside - static_cast<double>(before);
    terms_[slice].push_back({index, before, weight * (1 - share)});
    if (share > 0) {
      terms_[slice].push_back({index, before + 1, weight * share});
    }
  }
}

void Stitcher::check_joints(std::span<const Index> order) {
  const Bed* lowest = &beds_[order.front()];
  for (const Index index : order.subspan(1)) {
    const Bed& bed = beds_[index];
    const double size_mm = std::abs(rise_mm(bed));
    const double overlap_mm = snapped((active(bed).top_mm - active(*lowest).bottom_mm) / size_mm) * size_mm;
    if (overlap_mm < 0) {
      warnings_.push_back(text(bed.name, ": there is a gap of ", -overlap_mm,
                               " mm between its active rows and those of ", lowest->name,
                               "; any slice in the gap is 0: check that no bed is missing"));
    } else if (overlap_mm < doubtful_mm(whole(bed).top_mm - active(bed).top_mm) +
                                doubtful_mm(active(*lowest).bottom_mm - whole(*lowest).bottom_mm)) {
      warnings_.push_back(text(bed.name, ": its active rows overlap those of ", lowest->name, " by only ", overlap_mm,
                               " mm, so the joint rests on edge slices and may show"));
    }
    lowest = active(bed).bottom_mm < active(*lowest).bottom_mm ? &bed : lowest;
  }
}

AxisPosition Stitcher::axis() const {
  Point centre = grid_.origin_mm;
  centre[0] += static_cast<double>(shape_.nx - 1) / 2 * grid_.steps_mm[0][0];
  centre[1] += static_cast<double>(shape_.ny - 1) / 2 * grid_.steps_mm[1][1];
  return {to_patient(directions_, centre), grid_.steps_mm[2][2] < 0, directions_};
}

Image Stitcher::join(std::span<const Image> images, bool scaled) const {
  if (!std::ranges::equal(images, beds_, {}, &Image::shape, &Bed::shape)) {
    throw InputError("the images to stitch are not those of the ", beds_.size(), " beds, in number or in shape");
  }
  std::vector<std::optional<Image>> shifted(beds_.size());
  for (std::size_t index = 0; index < beds_.size(); ++index) {
    if (const std::optional<Shift>& shift = shifts_[index]) {
      const Bed& bed = beds_[index];
      shifted[index] = resample(only_active(images[index], bed.active), placement_of(bed), bed.shape, shift->to).image;
    }
  }
  Image result(shape_, Buffer<float>(shape_.size()));
  parallel_for(shape_.slices, [&](Index slice) {
    const std::span<float> sums = result.values({slice, slice + 1});
    std::ranges::fill(sums, 0.0F);
    for (const Term& term : terms_[slice]) {
      const std::optional<Image>& moved = shifted[term.bed];
      const std::span<const float> values = (moved ? *moved : images[term.bed]).values({term.slice, term.slice + 1});
      const double factor = term.weight * (scaled ? beds_[term.bed].scale : 1);
      for (std::size_t voxel = 0; voxel < sums.size(); ++voxel) {
        sums[voxel] = static_cast<float>(sums[voxel] + factor * values[voxel]);
      }
    }
    allow_for_coverage(terms_[slice], sums);
  });
  return result;
}

/// Where a shifted bed does not reach, the others take its share.
void Stitcher::allow_for_coverage(std::span<const Term> terms, std::span<float> slice) const {
  if (std::ranges::none_of(terms, [&](const Term& term) { return shifts_[term.bed].has_value(); })) {
    return;
  }
  for (std::size_t voxel = 0; voxel < slice.size(); ++voxel) {
    double covered = 0;
    for (const Term& term : terms) {
      const std::optional<Shift>& shift = shifts_[term.bed];
      covered += term.weight * (shift ? shift->coverage.values()[voxel] : 1);
    }
    slice[voxel] = covered > 0 ? static_cast<float>(slice[voxel] / covered) : 0;
  }
}

}  // namespace osem
