#include "tools/model/scan_source.hpp"

#include "data/decay.hpp"
#include "data/energy_windows.hpp"
#include "io/letter_case.hpp"
#include "tools/flags/values.hpp"
#include "tools/log.hpp"

namespace osem {

ScanArrays ScanSource::read(Range rows, StackIndex stack) const { return inputs.read_scan_arrays(file, rows, stack); }

Index ScanSource::find(const WindowChoice& window) const {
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

Index ScanSource::window() const {
  const std::vector<EnergyWindow>& windows = acquisition().windows;
  if (!choice.window && windows.size() > 1) {
    throw InputError(file.string(), ": has ", windows.size(), " energy windows (", describe_windows(windows),
                     "): choose one with --window, by its number or as NNNkeV");
  }
  return choice.window ? find(*choice.window) : 0;
}

Range ScanSource::time_slots() const {
  return choice.time_slot ? Range{*choice.time_slot - 1, *choice.time_slot} : Range{0, acquisition().time_slots};
}

std::optional<double> ScanSource::energy_kev() const {
  constexpr double annihilation_kev = 511;
  if (choice.energy_kev) {
    return choice.energy_kev;
  }
  if (modality() == Modality::pet) {
    return annihilation_kev;
  }
  if (!choice.window && acquisition().windows.size() > 1) {
    return std::nullopt;
  }
  return photon_energy_kev(acquisition().windows[window()], find_nuclide(acquisition().study.nuclide()));
}

double ScanSource::energy_kev_for(const std::string& flag) const {
  if (const std::optional<double> kev = energy_kev()) {
    return *kev;
  }
  const Index chosen = window();
  throw InputError(file.string(), ": gives no energy for window ", chosen + 1, ", which ", flag,
                   " needs: give it with --energy, such as 140.5 for Tc-99m");
}

Attributes ScanSource::settings(Index time_slot) const {
  Attributes settings{{"scan", file.string()}};
  const EnergyWindow& chosen = acquisition().windows[window()];
  if (acquisition().windows.size() > 1 || !chosen.ranges.empty()) {
    settings.insert({{"window", window() + 1}, {"window_energies", describe_energies(chosen)}});
  }
  if (acquisition().time_slots > 1) {
    settings.insert({{"time_slot", time_slot + 1}, {"time_slots", acquisition().time_slots}});
  }
  if (choice.modality) {
    settings["modality"] = to_word(*choice.modality);
  }
  return settings;
}

ScanSource open_scan(const FilePath& file, const StackOptions& choice, const Inputs& inputs, const Checks& checks) {
  ScanSource scan{
      .file = file, .header = inputs.read_scan_header(file), .choice = choice, .inputs = inputs, .checks = checks};
  const FileSummary summary = inputs.read_summary(file);
  scan.has_tables = summary.has_tables;
  scan.has_additive = std::ranges::any_of(
      summary.arrays, [](const ArraySummary& array) { return lower_case(array.name) == "/additive"; });
  for (const std::string& note : scan.header.notes) {
    log::info(file.string(), ": ", note);
  }
  checks.report(file.string(), scan.header.findings);
  const Acquisition& acquisition = scan.acquisition();
  if (scan.time_slots().end > acquisition.time_slots) {
    throw InputError(file.string(), ": --time-slot is ", scan.time_slots().end, " but the scan has ",
                     acquisition.time_slots, ": give a number from 1 to that");
  }
  if (acquisition.modality != Modality::unknown && scan.modality() != acquisition.modality) {
    log::warning(file.string(), ": says that it is ", to_word(acquisition.modality), ", but --modality ",
                 to_word(scan.modality()), " is followed");
  }
  return scan.with_choice(choice);
}

ScanSource ScanSource::with_choice(const StackOptions& other) const {
  ScanSource scan = *this;
  scan.choice = other;
  if (other.window) {
    const Index chosen = scan.window();
    log::info("window ", chosen + 1, " of ", acquisition().windows.size(), ": ",
              describe_energies(acquisition().windows[chosen]));
  }
  return scan;
}

}  // namespace osem
