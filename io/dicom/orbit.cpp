// The angle and radius of each view of an NM file.
#include <algorithm>
#include <cmath>

#include "data/support/error.hpp"
#include "data/support/words.hpp"
#include "io/dicom/views.hpp"

namespace osem::dicom {
namespace {

/// Negative for a clockwise rotation.
std::optional<double> step_deg(const Item& rotation) {
  std::optional<double> step = rotation.number(DCM_AngularStep);
  const double views = rotation.number(DCM_NumberOfFramesInRotation).value_or(0);
  if (step.value_or(0) == 0 && views > 0) {
    step = rotation.number(DCM_ScanArc).value_or(0) / views;
  }
  const std::string direction = rotation.text(DCM_RotationDirection);
  if (step.value_or(0) == 0 || (direction != "CW" && direction != "CC" && direction != "CCW")) {
    return std::nullopt;
  }
  return std::abs(*step) * (direction == "CW" ? -1 : 1);
}

std::optional<double> start_deg(const SweepItems& items, const SweepItems& first, const Item& root, double step) {
  const std::optional<double> of_rotation = items.rotation.number(DCM_StartAngle);
  const Item first_rotation = root.item(DCM_RotationInformationSequence);
  if (const std::optional<double> of_head = items.detector.number(DCM_StartAngle)) {
    // It is where the head starts the first rotation.
    const std::optional<double> of_first = first_rotation.number(DCM_StartAngle);
    if (items.sweep.rotation == 0) {
      return of_head;
    }
    return of_rotation && of_first ? std::optional(*of_head + *of_rotation - *of_first) : std::nullopt;
  }
  const bool has_own_item = items.sweep.rotation == 0 && of_rotation != first_rotation.number(DCM_StartAngle);
  if (!of_rotation || items.sweep.head == first.sweep.head || has_own_item) {
    return of_rotation;
  }
  const std::optional<double> turned = oriented_angle_deg(items.detector);
  const std::optional<double> first_turned = oriented_angle_deg(first.detector);
  if (turned && first_turned && std::abs(*turned - *first_turned) > 1) {
    return *of_rotation + *turned - *first_turned;
  }
  return items.first_step > 0 ? std::optional(*of_rotation + static_cast<double>(items.first_step) * step)
                              : std::nullopt;
}

void read_angles(const Item& root, const std::vector<SweepItems>& sweeps, ScanHeader& header) {
  std::vector<double> angles;
  for (const SweepItems& items : sweeps) {
    const std::optional<double> step = step_deg(items.rotation);
    const std::optional<double> start = step ? start_deg(items, sweeps.front(), root, *step) : std::nullopt;
    if (!step || !start) {
      header.findings.push_back(
          doubt(Check::angles, "detector ", items.sweep.head + 1, " has no ",
                step ? text(Tag(DCM_StartAngle)) : text(Tag(DCM_AngularStep), " or no ", Tag(DCM_RotationDirection)),
                " in rotation ", items.sweep.rotation + 1, ", so the angles are unknown"));
      return;
    }
    for (const Index index : items.sweep.steps) {
      angles.push_back(*start + static_cast<double>(index - items.first_step) * *step);
    }
  }
  header.geometry.angles_deg = angles;
}

/// Some cameras list each head's whole turn after the last one's, as if one head had gone on turning.
void part_turns(const Item& root, Index heads, ScanHeader& header) {
  std::vector<double>& angles = header.geometry.angles_deg;
  const Index views = std::ssize(angles) / heads;
  if (heads == 1 || views < 2 || root.number(DCM_NumberOfDetectors).value_or(1) == 1) {
    return;
  }
  const double step = std::abs(angles[1] - angles[0]);
  if (std::abs(step * static_cast<double>(views) - 360) > step / 2) {
    return;
  }
  bool is_assumed = false;
  for (Index head = 1; head < heads; ++head) {
    const std::optional<double> start = root.item(DCM_DetectorInformationSequence, head).number(DCM_StartAngle);
    const double apart = start ? *start - angles[0] : 360 * static_cast<double>(head) / static_cast<double>(heads);
    is_assumed |= !start;
    std::transform(angles.begin(), angles.begin() + views, angles.begin() + head * views,
                   [&](double angle) { return angle + apart; });
  }
  if (is_assumed) {
    header.findings.push_back(refusal(Check::angles, "lists ", heads, " detectors as one turn of ", 360 * heads,
                                      " degrees, with no ", Tag(DCM_StartAngle),
                                      " for each head: accept this if they are ", 360 / heads, " degrees apart"));
  }
}

/// Mediso gives one radius a view, or in a gated scan one a frame.
std::vector<double> mediso_radii(const FrameOrder& order, const SweepItems& items) {
  std::vector<double> list = items.rotation.private_numbers<double>(tags::mediso_radii);
  if (std::ssize(list) <= std::max(order.views, std::ranges::max(order.frames))) {
    return list;
  }
  std::vector<double> radii(order.views);
  for (Index view = 0; view < order.views; ++view) {
    radii[view] = list[order.frame({}, view)];
  }
  return radii;
}

/// The sweep's radii, from a list of one value for all, one a step, or one for each view of a longer run that it is
/// part of. None if the list fits none of those.
std::vector<double> pick_radii(const std::vector<double>& list, const SweepItems& items, Range run) {
  std::vector<double> radii;
  const auto in_rotation = static_cast<Index>(items.rotation.number(DCM_NumberOfFramesInRotation).value_or(0));
  const Index size = std::ssize(list);
  for (const Index step : items.sweep.steps) {
    const Index own_step = step - items.first_step;
    if (size == 1) {
      radii.push_back(list[0]);
    } else if (size == run.size()) {
      radii.push_back(list[items.first_view - run.begin + std::ssize(radii)]);
    } else if ((size == in_rotation || size == std::ssize(items.sweep.steps)) && own_step < size) {
      radii.push_back(list[own_step]);
    } else {
      return {};
    }
  }
  return std::ranges::min(radii) > 0 ? radii : std::vector<double>();
}

/// A list is preferred to one value, and the head's own to the rotation's, though a head's is of its first rotation.
std::vector<double> sweep_radii(const Item& root, const FrameOrder& order, const std::vector<SweepItems>& sweeps,
                                const SweepItems& items) {
  const auto of_head = [&](const SweepItems& other) { return other.sweep.head == items.sweep.head; };
  const auto last = std::find_if(sweeps.rbegin(), sweeps.rend(), of_head);
  const Range head_views{std::ranges::find_if(sweeps, of_head)->first_view,
                         last->first_view + std::ssize(last->sweep.steps)};
  const Range all_views{0, order.views};
  if (std::vector<double> radii = pick_radii(mediso_radii(order, items), items, all_views); !radii.empty()) {
    return radii;
  }
  std::vector<double> own = items.detector.numbers(DCM_RadialPosition);
  if (head_views == all_views && own.size() > 1) {
    // The file may call all views one detector's, and yet list the radii head by head.
    std::vector<double> joined;
    for (const Item& detector : root.items(DCM_DetectorInformationSequence)) {
      std::ranges::copy(detector.numbers(DCM_RadialPosition), std::back_inserter(joined));
    }
    own = std::ssize(joined) == all_views.size() ? joined : own;
  }
  const std::vector<double> shared = items.rotation.numbers(DCM_RadialPosition);
  const std::vector<double> from_own = pick_radii(own, items, head_views);
  const std::vector<double> from_shared = pick_radii(shared, items, all_views);
  const bool own_is_stale = items.sweep.rotation > 0 && std::ssize(own) != head_views.size();
  const bool shared_is_better = own.size() > 1 ? own_is_stale && shared.size() > 1 : own_is_stale || shared.size() > 1;
  return from_own.empty() || (shared_is_better && !from_shared.empty()) ? from_shared : from_own;
}

/// GE gives three offsets a view, of which the last is radial, in mm.
void add_ge_offsets(const Item& root, ScanHeader& header) {
  const std::string creator = lower_case(root.text(tags::ge_creator));
  std::vector<double> offsets;
  for (const Item& item :
       creator.empty() || creator.starts_with("gems") ? root.items(tags::ge_detector_sequence) : std::vector<Item>()) {
    if (offsets.size() < 3 * header.geometry.radius_mm.size()) {
      std::ranges::copy(item.private_numbers<double>(tags::ge_view_offsets), std::back_inserter(offsets));
    }
  }
  std::vector<double> radii = header.geometry.radius_mm;
  bool usable = offsets.size() == 3 * radii.size();
  for (std::size_t view = 0; usable && view < radii.size(); ++view) {
    radii[view] += offsets[3 * view + 2];
    usable = radii[view] > 0 && std::isfinite(radii[view]);
  }
  if (usable) {
    header.geometry.radius_mm = radii;
    header.notes.push_back(text("each view's radius includes GE's offset from ", tags::ge_view_offsets));
  } else if (!offsets.empty()) {
    header.findings.push_back(
        doubt(Check::orbit, "the offsets in ", tags::ge_view_offsets, " do not fit the views and are ignored"));
  }
}

void read_radii(const Item& root, const FrameOrder& order, const std::vector<SweepItems>& sweeps, ScanHeader& header) {
  std::vector<double> radii;
  bool any_given = false;
  for (const SweepItems& items : sweeps) {
    std::ranges::copy(sweep_radii(root, order, sweeps, items), std::back_inserter(radii));
    any_given |= items.detector.number(DCM_RadialPosition).value_or(0) != 0 ||
                 items.rotation.number(DCM_RadialPosition).value_or(0) != 0;
  }
  if (std::ssize(radii) == header.shape.views) {
    header.geometry.radius_mm = radii;
    add_ge_offsets(root, header);
  } else if (any_given) {
    header.findings.push_back(
        doubt(Check::orbit, Tag(DCM_RadialPosition), " does not give every view a radius and is ignored"));
  }
}

void check_one_bed(const std::vector<SweepItems>& sweeps) {
  const std::optional<double> first = sweeps.front().rotation.number(DCM_TableTraverse);
  for (const SweepItems& items : sweeps) {
    const std::optional<double> other = items.rotation.number(DCM_TableTraverse);
    if (first && other && std::abs(*other - *first) > 1) {
      throw InputError("has rotations at different bed positions (", Tag(DCM_TableTraverse), " is ", *first, " and ",
                       *other, " mm): export one file for each");
    }
  }
}

}  // namespace

std::optional<double> oriented_angle_deg(const Item& detector) {
  const std::vector<double> cosines = detector.numbers(DCM_ImageOrientationPatient, 6);
  if (cosines.empty() || std::hypot(cosines[0], cosines[1]) < 0.9 || std::abs(cosines[5]) < 0.9) {
    return std::nullopt;
  }
  return std::atan2(cosines[1], -cosines[0]) / radians(1);
}

void read_orbit(const Item& root, const FrameOrder& order, ScanHeader& header) {
  const std::vector<SweepItems> sweeps = find_items(root, order);
  check_one_bed(sweeps);
  read_angles(root, sweeps, header);
  if (sweeps.size() == 1) {
    part_turns(root, merged_heads(root, order), header);
  }
  read_radii(root, order, sweeps, header);
}

}  // namespace osem::dicom
