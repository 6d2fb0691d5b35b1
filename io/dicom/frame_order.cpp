#include "io/dicom/frame_order.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "data/support/error.hpp"
#include "io/dicom/kind.hpp"

namespace osem::dicom {
namespace {

/// A vector may be absent where there is nothing to tell apart.
std::vector<Index> read_dimension(const Item& root, Tag vector, Tag count, Index frames) {
  std::vector<Index> indices = read_vector(root, vector, frames);
  if (indices.empty() && root.number(count) > 1) {
    throw InputError(text(count), " is ", root.text(count), " but there is no ", vector,
                     " to place the frames: export the file again");
  }
  indices.resize(frames);
  return indices;
}

}  // namespace

std::vector<Index> read_vector(const Item& root, Tag vector, Index frames) {
  std::vector<Index> indices;
  for (const double number : root.numbers(vector, frames)) {
    if (number < 1 || number > 0xFFFF) {
      throw InputError(text(vector), " holds ", number, ", but DICOM counts from 1 to 65535: mend it");
    }
    indices.push_back(static_cast<Index>(number) - 1);
  }
  return indices;
}

FrameOrder read_frame_order(const Item& root, Index frames) {
  const auto window = read_dimension(root, DCM_EnergyWindowVector, DCM_NumberOfEnergyWindows, frames);
  const auto head = read_dimension(root, DCM_DetectorVector, DCM_NumberOfDetectors, frames);
  const auto rotation = read_dimension(root, DCM_RotationVector, DCM_NumberOfRotations, frames);
  const auto interval = read_dimension(root, DCM_RRIntervalVector, DCM_NumberOfRRIntervals, frames);
  const auto slot = read_dimension(root, DCM_TimeSlotVector, DCM_NumberOfTimeSlots, frames);
  // XMedCon numbers views as if they were slices.
  const auto step =
      read_vector(root, root.text(DCM_AngularViewVector).empty() ? DCM_SliceVector : DCM_AngularViewVector, frames);
  if (step.empty()) {
    throw InputError("has no ", Tag(DCM_AngularViewVector), " to place its frames: export it again");
  }
  const auto [first_interval, last_interval] = std::ranges::minmax(interval);

  using View = std::array<Index, 3>;
  std::set<Index> windows;
  std::set<Index> slots;
  std::set<View> views;
  std::map<std::tuple<Index, Index, View>, Index> places;
  for (Index frame = 0; frame < frames; ++frame) {
    if (interval[frame] != first_interval) {
      continue;
    }
    const View view{head[frame], rotation[frame], step[frame]};
    windows.insert(window[frame]);
    slots.insert(slot[frame]);
    views.insert(view);
    if (const auto [place, is_new] = places.insert({{window[frame], slot[frame], view}, frame}); !is_new) {
      throw InputError("frames ", place->second + 1, " and ", frame + 1, " are both view ", step[frame] + 1,
                       " of detector ", head[frame] + 1, " in window ", window[frame] + 1, ": mend the vectors");
    }
  }
  if (places.size() != windows.size() * slots.size() * views.size()) {
    throw InputError("has ", places.size(), " frames, which leaves some missing from ", windows.size(), " windows x ",
                     slots.size(), " time slots x ", views.size(), " views: export the whole acquisition");
  }

  FrameOrder order{.windows{windows.begin(), windows.end()},
                   .interval = first_interval,
                   .has_more_intervals = first_interval != last_interval,
                   .time_slots = std::ssize(slots),
                   .views = std::ssize(views)};
  for (const auto& [place, frame] : places) {
    order.frames.push_back(frame);
  }
  for (const auto& [view_head, view_rotation, view_step] : views) {
    if (order.sweeps.empty() || order.sweeps.back().head != view_head ||
        order.sweeps.back().rotation != view_rotation) {
      order.sweeps.push_back({view_head, view_rotation});
    }
    order.sweeps.back().steps.push_back(view_step);
  }
  return order;
}

std::vector<SweepItems> find_items(const Item& root, const FrameOrder& order) {
  const std::vector<Item> rotations = root.items(DCM_RotationInformationSequence);
  // Some files describe each head in a rotation item of its own.
  const bool rotation_a_head = rotations.size() == order.sweeps.size() &&
                               std::ranges::all_of(order.sweeps, [](const Sweep& each) { return each.rotation == 0; });
  std::vector<SweepItems> found;
  Index first_view = 0;
  for (const Sweep& sweep : order.sweeps) {
    // Some number the views on from one head or rotation to the next.
    const bool numbered_on = !found.empty() && sweep.steps.front() == found.back().sweep.steps.back() + 1;
    found.push_back({sweep, root.item(DCM_DetectorInformationSequence, sweep.head),
                     root.item(DCM_RotationInformationSequence, rotation_a_head ? found.size() : sweep.rotation),
                     first_view, numbered_on ? sweep.steps.front() : 0});
    first_view += std::ssize(sweep.steps);
  }
  return found;
}

Index merged_heads(const Item& root, const FrameOrder& order) {
  const Index listed =
      std::max(static_cast<Index>(std::clamp(root.number(DCM_NumberOfDetectors).value_or(1), 1.0, 64.0)),
               std::ssize(root.items(DCM_DetectorInformationSequence)));
  const Index heads = listed == 1 && is_ge_with_two_heads(root) ? 2 : listed;
  const bool is_merged = std::ranges::all_of(
      order.sweeps, [&](const Sweep& sweep) { return sweep.head == 0 && std::ssize(sweep.steps) % heads == 0; });
  return is_merged ? heads : 1;
}

}  // namespace osem::dicom
