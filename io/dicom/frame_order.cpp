#include "io/dicom/frame_order.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "data/error.hpp"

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

FrameOrder read_frame_order(const Item& root, Index frames, std::vector<Finding>& findings) {
  const auto window = read_dimension(root, tags::energy_window_vector, tags::number_of_energy_windows, frames);
  const auto head = read_dimension(root, tags::detector_vector, tags::number_of_detectors, frames);
  const auto rotation = read_dimension(root, tags::rotation_vector, tags::number_of_rotations, frames);
  const auto interval = read_dimension(root, tags::rr_interval_vector, tags::number_of_rr_intervals, frames);
  const auto slot = read_dimension(root, tags::time_slot_vector, tags::number_of_time_slots, frames);
  // XMedCon numbers views as if they were slices.
  const auto step = read_vector(
      root, root.text(tags::angular_view_vector).empty() ? tags::slice_vector : tags::angular_view_vector, frames);
  if (step.empty()) {
    throw InputError("has no ", tags::angular_view_vector, " to place its frames: export it again");
  }
  const auto [first_interval, last_interval] = std::ranges::minmax(interval);
  if (first_interval != last_interval) {
    findings.push_back(
        doubt(Check::header, "only the first R-R interval is used; the others usually hold rejected beats"));
  }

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

  FrameOrder order{
      .windows{windows.begin(), windows.end()}, .time_slots = std::ssize(slots), .views = std::ssize(views)};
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

}  // namespace osem::dicom
