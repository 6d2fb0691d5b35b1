// A scan's file, and which of its windows and time slots the user means.
#pragma once

#include "data/physics/nuclides.hpp"
#include "tools/log.hpp"
#include "tools/model/inputs.hpp"
#include "tools/options.hpp"

namespace osem {

struct Measurement {
  FilePath file;
  ScanHeader header;
  StackOptions choice{};
  std::shared_ptr<const ScanSource> source{};
  Inputs inputs{};                ///< Where it, and all that goes with it, is read from.
  Checks checks = log::checks();  ///< Those of the whole run.

  /// What a check found in this file.
  void report(const Finding& finding) const { checks.report(file.string(), finding); }

  [[nodiscard]] const Acquisition& acquisition() const { return header.acquisition; }
  [[nodiscard]] Range all_rows() const { return {0, header.shape.slices}; }
  [[nodiscard]] Modality modality() const { return choice.modality.value_or(acquisition().modality); }

  /// Whether the camera made this correction, as DICOM names it: "ATTN" or "SCAT".
  [[nodiscard]] bool is_corrected(std::string_view term) const;

  /// Counts as they are stored.
  [[nodiscard]] ScanArrays read(Range rows, StackIndex stack) const;
  /// A volume that goes with the scan. What its reader found is reported.
  [[nodiscard]] Volume read_volume(const FilePath& volume_file) const;

  /// From 0. Throws InputError, listing the windows, if the file has no such window.
  [[nodiscard]] Index find(const WindowChoice& window) const;
  /// Whether a window was chosen, or the file has a usual one.
  [[nodiscard]] bool has_window() const;
  /// That window, from 0. Otherwise throws InputError, listing the windows.
  [[nodiscard]] Index window() const;
  /// The chosen time slot, or all of them, from 0.
  [[nodiscard]] Range time_slots() const;

  /// What the window shows, if that is known. The half-life is osem's own for a nuclide that it knows.
  [[nodiscard]] std::optional<Tracer> tracer() const;

  /// The photons that the window counts; none if neither the options nor the file give their energy.
  [[nodiscard]] std::vector<PhotonLine> lines() const;
  /// The one energy that stands for them.
  [[nodiscard]] std::optional<double> energy_kev() const;
  /// Otherwise throws InputError, saying that `flag` needs it.
  [[nodiscard]] double energy_kev_for(const std::string& flag) const;

  /// The same file with another window, which is logged.
  [[nodiscard]] Measurement with_choice(const StackOptions& other) const;

  /// The window and the time slot, where there is a choice, to record in an output.
  [[nodiscard]] Attributes settings(Index time_slot) const;
};

/// Reads the scan's header, logs its notes and warnings, and checks the choice against it.
Measurement open_measurement(const FilePath& file, const StackOptions& choice = {}, const Inputs& inputs = {},
                             const Checks& checks = log::checks());

}  // namespace osem
