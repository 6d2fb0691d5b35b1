#include "io/dicom/orbit.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "data/error.hpp"
#include "io/letter_case.hpp"

namespace osem::dicom {
namespace {

/// A sweep, and the items that describe it.
struct SweepItems {
  const Sweep& sweep;
  Item detector;
  Item rotation;
  Index first_view;  ///< In the scan.
  Index first_step;  ///< The step at which this head is at its start angle.
};

std::vector<SweepItems> find_items(const Item& root, const FrameOrder& order) {
  const std::vector<Item> rotations = root.items(tags::rotation_information_sequence);
  // Some files describe each head in a rotation item of its own.
  const bool rotation_a_head = rotations.size() == order.sweeps.size() &&
                               std::ranges::all_of(order.sweeps, [](const Sweep& each) { return each.rotation == 0; });
  std::vector<SweepItems> found;
  Index first_view = 0;
  for (const Sweep& sweep : order.sweeps) {
    // Some number the views on from one head or rotation to the next.
    const bool numbered_on = !found.empty() && sweep.steps.front() == found.back().sweep.steps.back() + 1;
    found.push_back({sweep, root.item(tags::detector_information_sequence, sweep.head),
                     root.item(tags::rotation_information_sequence, rotation_a_head ? found.size() : sweep.rotation),
                     first_view, numbered_on ? sweep.steps.front() : 0});
    first_view += std::ssize(sweep.steps);
  }
  return found;
}

/// Negative for a clockwise rotation.
std::optional<double> step_deg(const Item& rotation) {
  std::optional<double> step = rotation.number(tags::angular_step);
  const double views = rotation.number(tags::number_of_frames_in_rotation).value_or(0);
  if (step.value_or(0) == 0 && views > 0) {
    step = rotation.number(tags::scan_arc).value_or(0) / views;
  }
  const std::string direction = rotation.text(tags::rotation_direction);
  if (step.value_or(0) == 0 || (direction != "CW" && direction != "CC" && direction != "CCW")) {
    return std::nullopt;
  }
  return std::abs(*step) * (direction == "CW" ? -1 : 1);
}

std::optional<double> start_deg(const SweepItems& items, const SweepItems& first, const Item& root, double step) {
  const std::optional<double> of_rotation = items.rotation.number(tags::start_angle);
  const Item first_rotation = root.item(tags::rotation_information_sequence);
  if (const std::optional<double> of_head = items.detector.number(tags::start_angle)) {
    // It is where the head starts the first rotation.
    const std::optional<double> of_first = first_rotation.number(tags::start_angle);
    if (items.sweep.rotation == 0) {
      return of_head;
    }
    return of_rotation && of_first ? std::optional(*of_head + *of_rotation - *of_first) : std::nullopt;
  }
  const bool has_own_item = items.sweep.rotation == 0 && of_rotation != first_rotation.number(tags::start_angle);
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
          doubt(Check::header, "detector ", items.sweep.head + 1, " has no ",
                step ? text(tags::start_angle) : text(tags::angular_step, " or no ", tags::rotation_direction),
                " in rotation ", items.sweep.rotation + 1, ", so the angles are unknown"));
      return;
    }
    for (const Index index : items.sweep.steps) {
      angles.push_back(*start + static_cast<double>(index - items.first_step) * *step);
    }
  }
  header.geometry.angles_deg = angles;
}

/// The sweep's radii, from a list of one value for all, one a step, or one for each view of a longer run that it is
/// part of. None if the list fits none of those.
std::vector<double> pick_radii(const std::vector<double>& list, const SweepItems& items, Range run) {
  std::vector<double> radii;
  const auto in_rotation = static_cast<Index>(items.rotation.number(tags::number_of_frames_in_rotation).value_or(0));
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
std::vector<double> sweep_radii(const Item& root, const std::vector<SweepItems>& sweeps, const SweepItems& items) {
  const auto of_head = [&](const SweepItems& other) { return other.sweep.head == items.sweep.head; };
  const auto last = std::find_if(sweeps.rbegin(), sweeps.rend(), of_head);
  const Range head_views{std::ranges::find_if(sweeps, of_head)->first_view,
                         last->first_view + std::ssize(last->sweep.steps)};
  const Range all_views{0, sweeps.back().first_view + std::ssize(sweeps.back().sweep.steps)};
  std::vector<double> own = items.detector.numbers(tags::radial_position);
  if (head_views == all_views && own.size() > 1) {
    // The file may call all views one detector's, and yet list the radii head by head.
    std::vector<double> joined;
    for (const Item& detector : root.items(tags::detector_information_sequence)) {
      std::ranges::copy(detector.numbers(tags::radial_position), std::back_inserter(joined));
    }
    own = std::ssize(joined) == all_views.size() ? joined : own;
  }
  const std::vector<double> shared = items.rotation.numbers(tags::radial_position);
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
        doubt(Check::header, "the offsets in ", tags::ge_view_offsets, " do not fit the views and are ignored"));
  }
}

void read_radii(const Item& root, const std::vector<SweepItems>& sweeps, ScanHeader& header) {
  std::vector<double> radii;
  bool any_given = false;
  for (const SweepItems& items : sweeps) {
    std::ranges::copy(sweep_radii(root, sweeps, items), std::back_inserter(radii));
    any_given |= items.detector.number(tags::radial_position).value_or(0) != 0 ||
                 items.rotation.number(tags::radial_position).value_or(0) != 0;
  }
  if (std::ssize(radii) == header.shape.views) {
    header.geometry.radius_mm = radii;
    add_ge_offsets(root, header);
  } else if (any_given) {
    header.findings.push_back(
        doubt(Check::header, tags::radial_position, " does not give every view a radius and is ignored"));
  }
}

/// Heads count at the same time, and views and rotations follow each other with no pause.
void read_times(const std::vector<SweepItems>& sweeps, Acquisition& acquisition) {
  const auto duration_s = [](const SweepItems& items) {
    return items.rotation.number(tags::actual_frame_duration).value_or(0) / 1000;
  };
  if (!std::ranges::all_of(sweeps, [&](const SweepItems& items) { return duration_s(items) > 0; })) {
    return;
  }
  std::map<Index, double> head_clocks_s;
  for (const SweepItems& items : sweeps) {
    double& clock_s = head_clocks_s[items.sweep.head];
    for (const Index step : items.sweep.steps) {
      acquisition.view_duration_s.push_back(duration_s(items) / static_cast<double>(acquisition.time_slots));
      acquisition.view_start_s.push_back(clock_s + static_cast<double>(step - items.first_step) * duration_s(items));
    }
    clock_s = acquisition.view_start_s.back() + duration_s(items);
  }
}

void check_one_bed(const std::vector<SweepItems>& sweeps) {
  const std::optional<double> first = sweeps.front().rotation.number(tags::table_traverse);
  for (const SweepItems& items : sweeps) {
    const std::optional<double> other = items.rotation.number(tags::table_traverse);
    if (first && other && std::abs(*other - *first) > 1) {
      throw InputError("has rotations at different bed positions (", tags::table_traverse, " is ", *first, " and ",
                       *other, " mm): export one file for each");
    }
  }
}

}  // namespace

std::optional<double> oriented_angle_deg(const Item& detector) {
  const std::vector<double> cosines = detector.numbers(tags::image_orientation_patient, 6);
  if (cosines.empty() || std::hypot(cosines[0], cosines[1]) < 0.9 || std::abs(cosines[5]) < 0.9) {
    return std::nullopt;
  }
  return std::atan2(cosines[1], -cosines[0]) / radians(1);
}

void read_orbit(const Item& root, const FrameOrder& order, ScanHeader& header) {
  const std::vector<SweepItems> sweeps = find_items(root, order);
  check_one_bed(sweeps);
  read_angles(root, sweeps, header);
  read_radii(root, sweeps, header);
  read_times(sweeps, header.acquisition);
}

}  // namespace osem::dicom
