// One photopeak of one bed: its scan, and all that the study says of it.
#pragma once

#include "data/physics/nuclides.hpp"
#include "data/support/file_error.hpp"
#include "recon/model/study.hpp"

namespace osem {

struct Measurement {
  FilePath file;
  ScanHeader header;
  std::shared_ptr<const ScanSource> source{};  ///< Null if only tables describe the scanner.
  Study study{};
  Photopeak peak{};
  Checks checks = Checks();  ///< Those of the whole run.
  /// Whether a volume that was read stems from a clinic, so that its name may be the patient's. Copies share it.
  std::shared_ptr<bool> reads_clinical = std::make_shared<bool>();

  /// What a check found in this file.
  void report(const Finding& finding) const { checks.report(file.string(), finding); }

  [[nodiscard]] const Acquisition& acquisition() const { return header.acquisition; }
  [[nodiscard]] Range all_rows() const { return {0, header.shape.slices}; }
  [[nodiscard]] Modality modality() const { return study.modality.value_or(acquisition().modality); }

  /// Whether the camera made this correction, as DICOM names it: "ATTN" or "SCAT".
  [[nodiscard]] bool is_corrected(std::string_view term) const;

  /// Counts as they are stored.
  [[nodiscard]] ScanArrays read(Range rows, StackIndex stack) const;
  /// The same with zeros for rows past the detector's ends, which the slices that are solved for there face.
  [[nodiscard]] ScanArrays read_padded(Range rows, StackIndex stack) const;
  [[nodiscard]] bool is_attenuated() const { return peak.mu || study.ct; }
  /// A volume that goes with the scan. What its reader found is reported.
  [[nodiscard]] Volume read_volume(const VolumeInput& input) const;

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
  /// Otherwise throws InputError, saying that `setting` needs it.
  [[nodiscard]] double energy_kev_for(const std::string& setting) const;

  /// The same file with another window, which is noted.
  [[nodiscard]] Measurement with_peak(const Photopeak& other) const;

  /// The window and the time slot, where there is a choice, to record in an output.
  [[nodiscard]] Attributes settings(Index time_slot) const;
};

/// For the study's first photopeak. Reports what the scan's reader found, and checks the study against its header.
/// If all its counts fit in `keep_bytes`, each window and time slot is read only once, however often it is asked for.
Measurement open_measurement(const ScanInput& input, const Study& study, const Checks& checks, Index keep_bytes = 0);

}  // namespace osem
