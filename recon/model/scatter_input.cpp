#include "recon/model/scatter_input.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/physics/energy_windows.hpp"
#include "data/physics/nuclides.hpp"
#include "data/support/validity.hpp"
#include "recon/checks/scatter_share.hpp"
#include "recon/model/setting_words.hpp"

namespace osem {
namespace {

std::string describe_stacks(const ScanHeader& header) {
  const ScanShape& shape = header.shape;
  const Index slots = header.acquisition.time_slots;
  return text(shape.slices, " rows, ", shape.views, " views and ", shape.bins, " bins",
              slots > 1 ? text(" in ", slots, " time slots") : "");
}

/// A scan of one window, in the shape of the photopeak's.
Measurement open_beside(const ScanInput& input, const Measurement& scan) {
  const FilePath file = input.name;
  const std::shared_ptr<const ScanSource> source = input.read();
  const ScanHeader& header = source->header();
  if (header.shape != scan.header.shape || header.acquisition.time_slots != scan.acquisition().time_slots) {
    throw InputError(file.string(), ": has ", describe_stacks(header), " but the scan has ",
                     describe_stacks(scan.header), ": give scatter in the scan's shape");
  }
  if (header.acquisition.windows.size() > 1) {
    throw InputError(file.string(), ": has ", header.acquisition.windows.size(),
                     " energy windows: save the one that is meant with `osem convert {window}`");
  }
  *scan.reads_clinical = *scan.reads_clinical || header.acquisition.exam.is_clinical;
  compare_studies(file, header.acquisition.exam, scan.file, scan.acquisition().exam, scan.checks);
  const std::vector<double>& angles = header.geometry.angles_deg;
  const std::vector<double>& wanted = scan.header.geometry.angles_deg;
  const auto agree = [](double one, double other) { return std::abs(std::remainder(one - other, 360)) < 1; };
  if (!angles.empty() && !wanted.empty() && !std::ranges::equal(angles, wanted, agree)) {
    scan.checks.report(file.string(), refusal(Check::scatter, "its views are at other angles than the scan's: give ",
                                              "scatter of the same acquisition"));
  }
  return {.file = file, .header = header, .source = source, .checks = scan.checks};
}

/// The file's windows, with no energies for those that count another photopeak and so do not show this one's scatter.
std::vector<EnergyWindow> side_windows(const Measurement& scan) {
  std::vector<EnergyWindow> windows = scan.acquisition().windows;
  const Index peak = scan.window();
  std::vector<std::string> names;
  std::ranges::transform(scan.acquisition().exam.tracers, std::back_inserter(names), &Tracer::nuclide);
  std::ranges::transform(windows, std::back_inserter(names), &EnergyWindow::name);
  for (const std::string& name : names) {
    for (const double kev : find_nuclide(name).value_or(Nuclide{}).photopeaks_kev) {
      for (Index index = 0; index < std::ssize(windows); ++index) {
        if (holds(windows[index], kev) && !holds(windows[peak], kev)) {
          windows[index].ranges.clear();
        }
      }
    }
  }
  return windows;
}

bool has_own_additive(const Measurement& scan) { return scan.header.has_additive && scan.window() == 0; }

/// The method that was named, or that the named windows or the file's own allow.
std::optional<ScatterMethod> choose_method(const Measurement& scan, bool built) {
  if (const auto* method = std::get_if<ScatterMethod>(&scan.peak.scatter)) {
    return *method;
  }
  if (const auto* choice = std::get_if<ScatterChoice>(&scan.peak.scatter);
      choice == nullptr || *choice == ScatterChoice::none || !built) {
    return std::nullopt;
  }
  if (!scan.peak.scatter_windows.empty()) {
    return scan.peak.scatter_windows.size() == 2 ? ScatterMethod::tew : ScatterMethod::dew;
  }
  return usual_scatter_method(scan);
}

void check_choices(const Photopeak& peak, const std::optional<ScatterMethod>& method) {
  if (!method && !peak.scatter_windows.empty()) {
    throw InputError("{scatter_windows} has no effect without {scatter} tew or dew: add one, or leave it out");
  }
  if (peak.scatter_factor && method != ScatterMethod::dew) {
    throw InputError("{scatter_factor} has no effect without {scatter} dew: add that, or leave it out");
  }
}

double total_time_s(const Measurement& scan) {
  const std::vector<double>& times = scan.acquisition().view_duration_s;
  return std::accumulate(times.begin(), times.end(), 0.0);
}

}  // namespace

std::optional<ScatterMethod> usual_scatter_method(const Measurement& scan) {
  if (has_own_additive(scan) || scan.is_corrected("SCAT") || scan.modality() == Modality::pet) {
    return std::nullopt;
  }
  return possible_method(side_windows(scan), scan.window());
}

ScatterInput::ScatterInput(const Measurement& scan, const Scanner& scanner, const CountReview& review)
    : file_(scan.file), shape_(scan.header.shape), geometry_(scanner.geometry), active_rows_(review.active_rows) {
  const std::optional<ScatterMethod> method = choose_method(scan, scanner.built);
  check_choices(scan.peak, method);
  if (method) {
    use_windows(*method, scan);
  } else if (const auto* file = std::get_if<ScanInput>(&scan.peak.scatter)) {
    use_file(*file, scan);
  }
  if (!given()) {
    if (scan.study.scatter_smoothing_mm > 0) {
      throw InputError("{scatter_smoothing} has no effect without {scatter}: add that, or leave it out");
    }
    return;
  }
  if (has_own_additive(scan)) {
    scan.report(doubt(Check::scatter, "{scatter} is added to the scan's own /additive: check that this does not hold ",
                      "scatter already"));
  }
  if (scan.is_corrected("SCAT")) {
    scan.report(refusal(Check::scatter, "its counts are corrected for scatter already: leave out {scatter}"));
  }
  review_terms(scan, review, scanner.built);
}

void ScatterInput::use_windows(ScatterMethod method, const Measurement& scan) {
  // The windows of other files are numbered after the scan's own.
  std::vector<EnergyWindow> windows = scan.acquisition().windows;
  const Index own_windows = std::ssize(windows);
  std::vector<Measurement> files;
  std::vector<Index> named;
  for (const ScatterWindow& window : scan.peak.scatter_windows) {
    if (const auto* file = std::get_if<ScanInput>(&window)) {
      named.push_back(std::ssize(windows));
      windows.push_back(files.emplace_back(open_beside(*file, scan)).acquisition().windows.front());
    } else {
      named.push_back(scan.find(std::get<WindowChoice>(window)));
    }
  }
  const double factor = scan.peak.scatter_factor.value_or(default_dew_factor);
  const std::vector<ScatterTerm> terms = about_file(scan.file, [&] {
    const bool is_default = std::holds_alternative<ScatterChoice>(scan.peak.scatter);
    return named.empty() ? find_scatter_terms(is_default ? side_windows(scan) : windows, scan.window(), method, factor)
                         : named_scatter_terms(windows, scan.window(), method, named, factor);
  });
  std::string names;
  std::string sum;
  for (const ScatterTerm& term : terms) {
    const bool is_own = term.window < own_windows;
    const Measurement& source = is_own ? scan : files[term.window - own_windows];
    const double times =
        total_time_s(source) > 0 && total_time_s(scan) > 0 ? total_time_s(scan) / total_time_s(source) : 1;
    terms_.push_back({source, is_own ? term.window : 0, term.weight * times});
    const std::string name = is_own ? text(term.window + 1) : source.file.string();
    names += text(names.empty() ? "" : ",", name);
    sum += text(sum.empty() ? "" : " + ", terms_.back().weight, " x ", is_own ? "window " : "", name, " (",
                describe_energies(windows[term.window]), ")");
  }
  is_measured_ = true;
  scan.checks.note("scatter: ", sum);
  settings_ = {{"scatter", to_word(method)}, {"scatter_windows", names}};
  if (method == ScatterMethod::dew) {
    settings_["scatter_factor"] = factor;
  }
}

void ScatterInput::use_file(const ScanInput& input, const Measurement& scan) {
  terms_ = {{.source = open_beside(input, scan), .window = 0, .weight = 1}};
  settings_ = {{"scatter", input.name}};
}

void ScatterInput::review_terms(const Measurement& scan, const CountReview& review, bool built) {
  double fwhm_mm = scan.study.scatter_smoothing_mm.value_or(0);
  if (built) {
    double estimate = 0;
    double variance = 0;
    for (const Term& term : terms_) {
      const CountReview own = review_alike(term.source, term.window, review);
      estimate += term.weight * own.counts;
      variance += term.weight * term.weight * own.counts * own.event;
    }
    scan.report(check_scatter_share("the estimate of scatter", estimate + review.additive, review.counts));
    if (is_measured_ && !scan.study.scatter_smoothing_mm && review.counts > 0) {
      fwhm_mm = needed_smoothing_mm(variance * review.bins / (review.counts * review.counts), shape_, geometry_);
    }
  }
  if (fwhm_mm > 0) {
    about_file(file_, [&] { smoothing_.emplace(shape_, active_rows_, geometry_, fwhm_mm); });
    settings_["scatter_smoothing_fwhm_mm"] = fwhm_mm;
    scan.checks.note("scatter is smoothed with a FWHM of ", fwhm_mm, " mm");
  }
}

void ScatterInput::add_to(Buffer<float>& additive, Range rows, Index time_slot) const {
  if (terms_.empty()) {
    return;
  }
  const Range read = rows_read(rows);
  const Index sinogram = shape_.views * shape_.bins;
  Buffer<float> estimate(read.size() * sinogram, 0.0F);
  for (const Term& term : terms_) {
    add_scatter(estimate, {term.window, term.weight}, term.source.read_padded(read, {term.window, time_slot}).counts);
    if (const auto bad = find_bad<float>(estimate, [](float value) { return !std::isfinite(value); })) {
      throw InputError(
          term.source.file.string(), ": ",
          element_name("scatter", *bad + read.begin * sinogram, {shape_.slices, shape_.views, shape_.bins}), " is ",
          estimate[*bad], ": counts must be finite");
    }
  }
  if (smoothing_) {
    smoothing_->apply({read.size(), shape_.views, shape_.bins}, estimate);
  }
  additive.resize(rows.size() * sinogram, 0.0F);
  const Range both = clipped(read, rows);
  for (Index bin = both.begin * sinogram; bin < both.end * sinogram; ++bin) {
    additive[bin - rows.begin * sinogram] += estimate[bin - read.begin * sinogram];
  }
}

ScatterWindows ScatterInput::windows(Range rows, Index time_slot, Index first_spare) const {
  if (measured_terms() == 0) {
    return {};
  }
  ScatterWindows windows{.rows = rows_read(rows), .smoothing = smoothing_};
  for (const Term& term : terms_) {
    Buffer<float> counts = term.source.read_padded(windows.rows, {term.window, time_slot}).counts;
    std::ranges::replace_if(
        counts, [](float count) { return count < 0; }, 0.0F);
    const Index number = term.source.file == file_ ? term.window : first_spare + std::ssize(windows.terms);
    windows.terms.push_back({number, term.weight, std::move(counts)});
  }
  return windows;
}

}  // namespace osem
