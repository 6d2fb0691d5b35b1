// When each view of an NM file started, and for how long each of its time slots counted.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "io/dicom/kind.hpp"
#include "io/dicom/views.hpp"

namespace osem::dicom {
namespace {

constexpr double ms_per_s = 1000;

double total_of(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

/// Fills the starts, and returns the time that each view took with all of its slots.
std::vector<double> read_stops(const std::vector<SweepItems>& sweeps, Index merged, Acquisition& acquisition) {
  std::vector<double> starts_s;
  std::vector<double> stops_s;
  std::map<Index, double> head_clocks_s;
  for (const SweepItems& items : sweeps) {
    const double stop_s = items.rotation.number(DCM_ActualFrameDuration).value_or(-1) / ms_per_s;
    if (stop_s < 0) {
      return {};
    }
    double& clock_s = head_clocks_s[items.sweep.head];
    const std::vector<Index>& steps = items.sweep.steps;
    for (Index view = 0; view < std::ssize(steps); ++view) {
      const Index step = steps[view % (std::ssize(steps) / merged)] - items.first_step;
      starts_s.push_back(clock_s + static_cast<double>(step) * stop_s);
      stops_s.push_back(stop_s);
    }
    clock_s = starts_s.back() + stop_s;
  }
  if (total_of(stops_s) == 0) {
    return {};
  }
  acquisition.view_start_s = starts_s;
  return stops_s;
}

/// Time Slot Time, as [views, slots], from one item for all views or one for each. None if they do not fit.
std::vector<std::vector<double>> slot_times_s(const std::vector<Item>& data, const std::vector<SweepItems>& sweeps,
                                              const FrameOrder& order) {
  std::vector<std::vector<double>> times_s;
  const Index count = std::ssize(data);
  for (const SweepItems& items : sweeps) {
    const bool by_step = items.rotation.number(DCM_NumberOfFramesInRotation) == static_cast<double>(count) &&
                         items.sweep.steps.back() - items.first_step < count;
    if (!by_step && order.views % count != 0) {
      return {};
    }
    for (const Index step : items.sweep.steps) {
      const Item& own = data[by_step ? step - items.first_step : std::ssize(times_s) % count];
      std::vector<double>& slots_s = times_s.emplace_back();
      for (const Item& slot : own.items(DCM_TimeSlotInformationSequence)) {
        slots_s.push_back(slot.number(DCM_TimeSlotTime).value_or(-1) / ms_per_s);
      }
      if (std::ssize(slots_s) != order.time_slots || std::ranges::min(slots_s) < 0) {
        return {};
      }
    }
  }
  return times_s;
}

/// Whether the slots, which take `all_s` together, are those of one heartbeat and not a sum over beats.
bool is_one_beat(const Item& root, const Item& data, double all_s, double stop_s) {
  constexpr double longest_beat_s = 2.5;
  const Maker maker = maker_of(root);
  const double first_ms = data.item(DCM_TimeSlotInformationSequence).number(DCM_TimeSlotTime).value_or(0);
  const bool is_frame_time = std::abs(first_ms - data.number(DCM_FrameTime).value_or(0)) < first_ms / 10;
  const bool is_short = maker == Maker::siemens ? all_s < stop_s / 4 : stop_s == 0 || all_s < stop_s / 2;
  return all_s <= longest_beat_s && (maker == Maker::ge || is_frame_time || is_short);
}

/// `stops_s` is empty if the file gives no Actual Frame Duration. Returns whether the times leave out rejected beats.
bool read_gates(const Item& root, const FrameOrder& order, const std::vector<double>& stops_s, ScanHeader& header) {
  const std::vector<Item> data =
      root.item(DCM_GatedInformationSequence, order.interval).items(DCM_DataInformationSequence);
  const auto has_time = [](const Item& item) {
    const std::vector<Item> slots = item.items(DCM_TimeSlotInformationSequence);
    return std::ranges::any_of(slots, [](const Item& slot) { return slot.number(DCM_TimeSlotTime) > 0; });
  };
  const auto timed = std::ranges::find_if(data, has_time);
  if (timed == data.end()) {
    return false;
  }
  const std::vector<std::vector<double>> times_s = slot_times_s(data, find_items(root, order), order);
  std::vector<double> totals_s(times_s.size());
  std::ranges::transform(times_s, totals_s.begin(), total_of);
  if (total_of(totals_s) == 0) {
    header.findings.push_back(doubt(Check::time, Tag(DCM_TimeSlotTime), " does not give each of ", order.time_slots,
                                    " slots a time in every view, so they are taken to last equally long"));
    return false;
  }
  Acquisition& acquisition = header.acquisition;
  const auto views = static_cast<double>(order.views);
  const auto slots = static_cast<double>(order.time_slots);
  for (Index slot = 0; slot < order.time_slots; ++slot) {
    for (Index view = 0; view < order.views; ++view) {
      acquisition.slot_shares.push_back(totals_s[view] > 0 ? times_s[view][slot] * slots / totals_s[view] : 1);
    }
  }
  if (std::ranges::all_of(acquisition.slot_shares, [](double share) { return std::abs(share - 1) < 1e-9; })) {
    acquisition.slot_shares.clear();
  }
  const double all_s = total_of(totals_s) / views;
  const double stop_s = total_of(stops_s) / views;
  if (is_one_beat(root, *timed, all_s, stop_s)) {
    return false;
  }
  // One item may hold the sum over the stops of the orbit, or over every head's views.
  constexpr double slack = 1.2;
  for (const double summed : {1.0, views / static_cast<double>(acquisition.heads), views}) {
    if (stop_s == 0 || all_s / summed <= slack * stop_s) {
      acquisition.view_duration_s = totals_s;
      std::ranges::for_each(acquisition.view_duration_s, [&](double& time_s) { time_s /= summed * slots; });
      if (all_s / summed < stop_s / 2) {
        header.findings.push_back(doubt(Check::time, "by ", Tag(DCM_TimeSlotTime), " a view counted for ",
                                        all_s / summed, " s of its ", stop_s,
                                        " s: if fewer beats were rejected, give {view_time}"));
      }
      return true;
    }
  }
  header.findings.push_back(doubt(Check::time, Tag(DCM_TimeSlotTime), " adds up to ", all_s,
                                  " s, more than the scan took; ", "each view's ", stop_s,
                                  " s are shared among its slots in that proportion"));
  return false;
}

}  // namespace

void read_view_times(const Item& root, const FrameOrder& order, ScanHeader& header) {
  const Index merged = merged_heads(root, order);
  if (merged > 1) {
    header.notes.push_back(text("its views are those of ", merged, " heads that counted at the same time"));
  }
  const std::vector<double> stops_s = read_stops(find_items(root, order), merged, header.acquisition);
  for (const double stop_s : stops_s) {
    header.acquisition.view_duration_s.push_back(stop_s / static_cast<double>(order.time_slots));
  }
  const bool is_exact = order.time_slots > 1 && read_gates(root, order, stops_s, header);
  if (order.has_more_intervals) {
    header.findings.push_back({Check::time, is_exact ? Verdict::passed : Verdict::warning,
                               text("only the first R-R interval is used, since the others hold rejected beats",
                                    is_exact ? "" : "; the file does not say how long they took: give {view_time}")});
  }
}

}  // namespace osem::dicom
