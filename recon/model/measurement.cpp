#include "recon/model/measurement.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "data/physics/energy_windows.hpp"
#include "data/physics/window_photons.hpp"
#include "data/placement.hpp"
#include "data/slices.hpp"
#include "recon/model/setting_words.hpp"

namespace osem {
namespace {

/// Reads each stack of another source whole, once.
class KeptScan final : public ScanSource {
 public:
  explicit KeptScan(std::shared_ptr<const ScanSource> source)
      : ScanSource(source->header()), source_(std::move(source)) {}

  [[nodiscard]] StoredTables read_tables(const TableHints& hints) const override { return source_->read_tables(hints); }

 private:
  [[nodiscard]] ScanArrays read_rows(Range rows, StackIndex stack) const override {
    const ScanShape& shape = header().shape;
    std::unique_lock lock(mutex_);
    ScanArrays& whole = stacks_[{stack.window, stack.time_slot}];
    if (whole.counts.empty()) {
      whole = source_->read({0, shape.slices}, stack);
    }
    lock.unlock();
    return scan_in_memory({shape, {whole.counts, whole.additive, whole.slice_normalization}})->read(rows, {});
  }

  std::shared_ptr<const ScanSource> source_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<Index, Index>, ScanArrays> stacks_;
};

}  // namespace

bool Measurement::is_corrected(std::string_view term) const {
  const auto terms = acquisition().exam.dicom.find("CorrectedImage");
  return terms != acquisition().exam.dicom.end() && terms->second.find(term) != std::string::npos;
}

ScanArrays Measurement::read(Range rows, StackIndex stack) const {
  return about_file(file, [&] { return source->read(rows, stack); });
}

ScanArrays Measurement::read_padded(Range rows, StackIndex stack) const {
  const Range stored = clipped(rows, all_rows());
  const Index sinogram = header.shape.views * header.shape.bins;
  if (stored.size() == 0) {
    return {Buffer<float>(rows.size() * sinogram, 0.0F)};
  }
  ScanArrays arrays = read(stored, stack);
  for (Buffer<float>* values : {&arrays.counts, &arrays.additive, &arrays.slice_normalization}) {
    if (!values->empty() && stored != rows) {
      Buffer<float> padded(rows.size() * sinogram, 0.0F);
      std::ranges::copy(*values, padded.begin() + (stored.begin - rows.begin) * sinogram);
      *values = std::move(padded);
    }
  }
  return arrays;
}

Volume Measurement::read_volume(const VolumeInput& input) const {
  Volume volume = input.read();
  checks.report(input.name, volume.findings);
  *reads_clinical = *reads_clinical || volume.exam.is_clinical;
  return about_file(input.name, [&] { return upright(std::move(volume)); });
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

bool Measurement::has_window() const { return peak.window || usual_window(acquisition()); }

Index Measurement::window() const {
  if (peak.window) {
    return find(*peak.window);
  }
  if (const std::optional<Index> usual = usual_window(acquisition())) {
    return *usual;
  }
  const std::vector<EnergyWindow>& windows = acquisition().windows;
  throw InputError(file.string(), ": has ", windows.size(), " energy windows (", describe_windows(windows),
                   "): choose one with {window}, by its number or as NNNkeV");
}

Range Measurement::time_slots() const {
  return study.time_slot ? Range{*study.time_slot - 1, *study.time_slot} : Range{0, acquisition().time_slots};
}

std::optional<Tracer> Measurement::tracer() const {
  return has_window() ? window_tracer(acquisition(), window()) : std::nullopt;
}

std::vector<PhotonLine> Measurement::lines() const {
  constexpr double annihilation_kev = 511;
  if (peak.energy_kev || modality() == Modality::pet) {
    return {PhotonLine{peak.energy_kev.value_or(annihilation_kev)}};
  }
  if (!has_window()) {
    return {};
  }
  return counted_lines(acquisition().windows[window()], find_nuclide(tracer().value_or(Tracer{}).nuclide));
}

std::optional<double> Measurement::energy_kev() const { return equivalent_kev(lines()); }

double Measurement::energy_kev_for(const std::string& setting) const {
  if (const std::optional<double> kev = energy_kev()) {
    return *kev;
  }
  const Index chosen = window();
  throw InputError(file.string(), ": gives no energy for window ", chosen + 1, ", which ", setting,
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
  if (study.modality || modality() == Modality::pet) {
    settings["modality"] = to_word(modality());
  }
  return settings;
}

Measurement open_measurement(const ScanInput& input, const Study& study, const Checks& checks, Index keep_bytes) {
  const FilePath file = input.name;
  std::shared_ptr<const ScanSource> source = input.read();
  const ScanHeader& header = source->header();
  const Index stacks = std::ssize(header.acquisition.windows) * header.acquisition.time_slots;
  if (header.shape.size() * Index{sizeof(float)} <= keep_bytes / stacks) {
    source = std::make_shared<KeptScan>(source);
  }
  const Measurement scan{file, source->header(), source, study, {}, checks};
  for (const std::string& note : scan.header.notes) {
    scan.checks.note(file.string(), ": ", note);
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
  return scan.with_peak(study.photopeaks.front());
}

Measurement Measurement::with_peak(const Photopeak& other) const {
  Measurement scan = *this;
  scan.peak = other;
  if (other.window || (acquisition().windows.size() > 1 && scan.has_window())) {
    const Index chosen = scan.window();
    scan.checks.note(
        "window ", chosen + 1, " of ", acquisition().windows.size(), ": ",
        describe_energies(acquisition().windows[chosen]),
        other.window ? "" : text(", is the default: the photopeak of ", scan.tracer().value_or(Tracer{}).nuclide));
  }
  return scan;
}

}  // namespace osem
