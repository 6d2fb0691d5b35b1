// What a scanner's file says about its counts, in osem's conventions (geometry.hpp) whatever the file's own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/volume.hpp"

namespace osem {

enum class Modality { unknown, spect, pet };

struct EnergyRange {
  double lower_kev = 0;
  double upper_kev = 0;
};

struct EnergyWindow {
  std::string name{};
  std::vector<EnergyRange> ranges{};  ///< Usually one; none if the file gives no energies.
};

/// A parallel-hole collimator.
struct Holes {
  double diameter_mm = 0;
  double septum_mm = 0;
  double length_mm = 0;
};

/// Where the detector's rows are in the patient.
struct AxisPosition {
  /// The point of the axis of rotation that row 0 faces, if the file gives it.
  std::optional<Point> first_row_mm{};
  /// Whether z falls from each row to the next, as it does when row 0 is superior.
  bool rows_run_to_feet = true;
  /// The camera's x, y and z as unit vectors in the patient. A registration to the CT tilts them a little,
  /// and a patient who did not lie supine and head first turns them.
  Directions directions{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
};

/// A file holds one stack of [rows, views, bins] for each energy window and time slot, all of one geometry.
/// The views of all heads and rotations are in that one stack.
struct Acquisition {
  Modality modality = Modality::unknown;
  /// From a gamma camera or a simulation of one, whose rows may reach past the crystal.
  bool from_scanner = false;
  /// A simulation of just the slices that face its rows.
  bool nothing_beyond_rows = false;
  std::vector<EnergyWindow> windows{1};
  Index time_slots = 1;
  Index heads = 1;
  std::vector<double> view_duration_s{};  ///< One a view, for one time slot; or empty.
  std::vector<double> view_start_s{};     ///< One a view, from the study's start time; or empty.
  /// [time_slots, views]: each slot's time, over view_duration_s, which is their mean. Empty if all are alike.
  std::vector<double> slot_shares{};
  AxisPosition axis{};
  std::string manufacturer{};
  std::string model{};
  std::string collimator_name{};
  std::optional<Holes> holes{};
  std::optional<double> intrinsic_fwhm_mm{};  ///< At 140 keV.
  Exam exam{};
};

/// What it says of some of its windows alone, and of one time slot or all of them.
Acquisition only_stacks(Acquisition acquisition, Range windows, Range time_slots);

/// One of those stacks. Both count from 0.
struct StackIndex {
  Index window = 0;
  Index time_slot = 0;
};

}  // namespace osem
