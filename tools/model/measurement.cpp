#include "tools/model/measurement.hpp"

#include <algorithm>

#include "data/physics/energy_windows.hpp"
#include "data/physics/window_photons.hpp"
#include "data/support/words.hpp"
#include "tools/flags/values.hpp"
#include "tools/log.hpp"

namespace osem {

bool Measurement::is_corrected(std::string_view term) const {
  const auto terms = acquisition().exam.dicom.find("CorrectedImage");
  return terms != acquisition().exam.dicom.end() && terms->second.find(term) != std::string::npos;
}

ScanArrays Measurement::read(Range rows, StackIndex stack) const {
  return about_file(file, [&] { return source->read(rows, stack); });
}

Volume Measurement::read_volume(const FilePath& volume_file) const {
  Volume volume = inputs.read_volume(volume_file);
  checks.report(volume_file.string(), volume.findings);
  return volume;
}

Index Measurement::find(const WindowChoice& window) const {
  const std::vector<EnergyWindow>& windows = acquisition().windows;
  if (window.kev) {
    return about_file(file, [&] { return find_window(windows, *window.kev); });
  }
  const Index number = window.number.value_or(1);
  if (number > std::ssize(windows)) {
    throw InputError(file.string(), ": has no window ", number, ": give one of its windows (",
                     describe_windows(windows), "), or an energy with its unit, such as 208keV");
  }
  return number - 1;
}

bool Measurement::has_window() const { return choice.window || usual_window(acquisition()); }

Index Measurement::window() const {
  if (choice.window) {
    return find(*choice.window);
  }
  if (const std::optional<Index> usual = usual_window(acquisition())) {
    return *usual;
  }
  const std::vector<EnergyWindow>& windows = acquisition().windows;
  throw InputError(file.string(), ": has ", windows.size(), " energy windows (", describe_windows(windows),
                   "): choose one with {window}, by its number or as NNNkeV");
}

Range Measurement::time_slots() const {
  return choice.time_slot ? Range{*choice.time_slot - 1, *choice.time_slot} : Range{0, acquisition().time_slots};
}

std::optional<Tracer> Measurement::tracer() const {
  return has_window() ? window_tracer(acquisition(), window()) : std::nullopt;
}

std::vector<PhotonLine> Measurement::lines() const {
  constexpr double annihilation_kev = 511;
  if (choice.energy_kev || modality() == Modality::pet) {
    return {PhotonLine{choice.energy_kev.value_or(annihilation_kev)}};
  }
  if (!has_window()) {
    return {};
  }
  return counted_lines(acquisition().windows[window()], find_nuclide(tracer().value_or(Tracer{}).nuclide));
}

std::optional<double> Measurement::energy_kev() const { return equivalent_kev(lines()); }

double Measurement::energy_kev_for(const std::string& flag) const {
  if (const std::optional<double> kev = energy_kev()) {
    return *kev;
  }
  const Index chosen = window();
  throw InputError(file.string(), ": gives no energy for window ", chosen + 1, ", which ", flag,
                   " needs: give it with {energy}, such as 140.5 for Tc-99m");
}

Attributes Measurement::settings(Index time_slot) const {
  Attributes settings{{"scan", file.string()}};
  const EnergyWindow& chosen = acquisition().windows[window()];
  if (acquisition().windows.size() > 1 || !chosen.ranges.empty()) {
    settings.insert({{"window", window() + 1}, {"window_energies", describe_energies(chosen)}});
  }
  if (acquisition().time_slots > 1) {
    settings.insert({{"time_slot", time_slot + 1}, {"time_slots", acquisition().time_slots}});
  }
  if (choice.modality || modality() == Modality::pet) {
    settings["modality"] = to_word(modality());
  }
  return settings;
}

Measurement open_measurement(const FilePath& file, const StackOptions& choice, const Inputs& inputs,
                             const Checks& checks) {
  const auto source = inputs.open_scan(file);
  const Measurement scan{file, source->header(), choice, source, inputs, checks};
  for (const std::string& note : scan.header.notes) {
    log::info(file.string(), ": ", note);
  }
  checks.report(file.string(), scan.header.findings);
  const Acquisition& acquisition = scan.acquisition();
  if (scan.time_slots().end > acquisition.time_slots) {
    throw InputError(file.string(), ": {time_slot} is ", scan.time_slots().end, " but the scan has ",
                     acquisition.time_slots, ": give a number from 1 to that");
  }
  if (acquisition.modality != Modality::unknown && scan.modality() != acquisition.modality) {
    scan.report(doubt(Check::header, "says that it is ", to_word(acquisition.modality), ", but {modality} ",
                      to_word(scan.modality()), " is followed"));
  }
  return scan.with_choice(choice);
}

Measurement Measurement::with_choice(const StackOptions& other) const {
  Measurement scan = *this;
  scan.choice = other;
  if (other.window || (acquisition().windows.size() > 1 && scan.has_window())) {
    const Index chosen = scan.window();
    log::info(
        "window ", chosen + 1, " of ", acquisition().windows.size(), ": ",
        describe_energies(acquisition().windows[chosen]),
        other.window ? "" : text(", is the default: the photopeak of ", scan.tracer().value_or(Tracer{}).nuclide));
  }
  return scan;
}

}  // namespace osem
