// Which window, time slot and view each frame of an NM file is, from its vectors.
#pragma once

#include <vector>

#include "data/acquisition.hpp"
#include "io/dicom/item.hpp"

namespace osem::dicom {

/// The views of one head in one rotation. Heads, rotations and steps are the file's numbers, less 1.
struct Sweep {
  Index head = 0;
  Index rotation = 0;
  std::vector<Index> steps{};  ///< Rising, and usually 0, 1, 2 and so on.
};

struct FrameOrder {
  std::vector<Index> windows{};  ///< The file's numbers, less 1, of those that have frames.
  Index interval = 0;            ///< The R-R interval that is read, from 0.
  bool has_more_intervals = false;
  Index time_slots = 0;
  std::vector<Sweep> sweeps{};  ///< By head and then rotation, which is the order of the views.
  Index views = 0;
  std::vector<Index> frames{};  ///< [windows, time slots, views]

  [[nodiscard]] Index frame(StackIndex stack, Index view) const {
    return frames[(stack.window * time_slots + stack.time_slot) * views + view];
  }
};

/// Throws InputError unless every window and time slot has each view once.
FrameOrder read_frame_order(const Item& root, Index frames);

/// A sweep, and the items that describe it.
struct SweepItems {
  const Sweep& sweep;
  Item detector;
  Item rotation;
  Index first_view;  ///< In the scan.
  Index first_step;  ///< The step at which this head is at its start angle.
};

std::vector<SweepItems> find_items(const Item& root, const FrameOrder& order);

/// How many heads took the views that the file lists as one detector's, each an equal run of every sweep. Otherwise 1.
Index merged_heads(const Item& root, const FrameOrder& order);

/// One index a frame, from 0; none if the vector is absent.
std::vector<Index> read_vector(const Item& root, Tag vector, Index frames);

}  // namespace osem::dicom
