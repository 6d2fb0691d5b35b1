#include "tools/model/scatter_input.hpp"

#include <algorithm>
#include <cmath>

#include "data/validity.hpp"
#include "tools/flags/values.hpp"
#include "tools/log.hpp"

namespace osem {
namespace {

std::string describe_stacks(const ScanHeader& header) {
  const ScanShape& shape = header.shape;
  const Index slots = header.acquisition.time_slots;
  return text(shape.slices, " rows, ", shape.views, " views and ", shape.bins, " bins",
              slots > 1 ? text(" in ", slots, " time slots") : "");
}

}  // namespace

ScatterInput::ScatterInput(const ScatterOptions& options, const ScanSource& scan, ScanGeometry geometry,
                           Range active_rows)
    : source_(scan),
      shape_(scan.header.shape),
      geometry_(std::move(geometry)),
      active_rows_(active_rows),
      smoothing_fwhm_mm_(options.smoothing_fwhm_mm) {
  const ScatterMethod* method = std::get_if<ScatterMethod>(&options.source);
  if (method == nullptr && !options.windows.empty()) {
    throw InputError("--scatter-windows has no effect without --scatter tew or dew: add one, or leave it out");
  }
  if (options.dew_factor && (method == nullptr || *method != ScatterMethod::dew)) {
    throw InputError("--scatter-factor has no effect without --scatter dew: add that, or leave it out");
  }
  if (method != nullptr) {
    use_windows(*method, options, scan);
  } else if (const FilePath* file = std::get_if<FilePath>(&options.source)) {
    use_file(*file, scan);
  } else if (smoothing_fwhm_mm_) {
    throw InputError("--scatter-smoothing has no effect without --scatter: add that, or leave it out");
  }
  if (given() && scan.has_additive && scan.window() == 0) {
    log::warning("--scatter is added to the scan's own /additive: check that this does not hold scatter already");
  }
  if (smoothing_fwhm_mm_) {
    settings_["scatter_smoothing_fwhm_mm"] = *smoothing_fwhm_mm_;
  }
}

void ScatterInput::use_windows(ScatterMethod method, const ScatterOptions& options, const ScanSource& scan) {
  const std::vector<EnergyWindow>& windows = scan.acquisition().windows;
  const Index peak = scan.window();
  const double factor = options.dew_factor.value_or(default_dew_factor);
  std::vector<Index> named(options.windows.size());
  std::ranges::transform(options.windows, named.begin(),
                         [&](const ScatterWindow& window) { return scan.find(std::get<WindowChoice>(window)); });
  terms_ = about_file(scan.file, [&] {
    return named.empty() ? find_scatter_terms(windows, peak, method, factor)
                         : named_scatter_terms(windows, peak, method, named, factor);
  });
  std::string numbers;
  std::string sum;
  for (const ScatterTerm& term : terms_) {
    numbers += text(numbers.empty() ? "" : ",", term.window + 1);
    sum += text(sum.empty() ? "" : " + ", term.weight, " x window ", term.window + 1, " (",
                describe_energies(windows[term.window]), ")");
  }
  is_measured_ = true;
  log::info("scatter: ", sum);
  settings_ = {{"scatter", to_word(method)}, {"scatter_windows", numbers}};
  if (method == ScatterMethod::dew) {
    settings_["scatter_factor"] = factor;
  }
}

void ScatterInput::use_file(const FilePath& file, const ScanSource& scan) {
  const ScanHeader header = scan.inputs.read_scan_header(file);
  if (header.shape != shape_ || header.acquisition.time_slots != scan.acquisition().time_slots) {
    throw InputError(file.string(), ": has ", describe_stacks(header), " but the scan has ",
                     describe_stacks(scan.header), ": give an estimate of scatter in the scan's shape");
  }
  if (header.acquisition.windows.size() > 1) {
    throw InputError(file.string(), ": has ", header.acquisition.windows.size(),
                     " energy windows: save the one that estimates scatter with `osem convert --window`");
  }
  source_ = {.file = file, .header = header, .inputs = scan.inputs};
  terms_ = {{.window = 0, .weight = 1}};
  settings_ = {{"scatter", file.string()}};
}

void ScatterInput::add_to(Buffer<float>& additive, Range rows, Index time_slot) const {
  if (terms_.empty()) {
    return;
  }
  const Range read = rows_read(rows);
  const Index sinogram = shape_.views * shape_.bins;
  Buffer<float> estimate(read.size() * sinogram, 0.0F);
  for (const ScatterTerm& term : terms_) {
    add_scatter(estimate, term, source_.read(read, {term.window, time_slot}).counts);
  }
  if (const auto bad = find_bad<float>(estimate, [](float value) { return !std::isfinite(value); })) {
    throw InputError(source_.file.string(), ": ",
                     element_name("scatter", *bad + read.begin * sinogram, {shape_.slices, shape_.views, shape_.bins}),
                     " is ", estimate[*bad], ": counts must be finite");
  }
  if (smoothing_fwhm_mm_) {
    about_file(source_.file, [&] { smooth_views(shape_, estimate, active_rows_, geometry_, *smoothing_fwhm_mm_); });
  }
  additive.resize(rows.size() * sinogram, 0.0F);
  std::ranges::transform(additive, std::span(estimate).subspan((rows.begin - read.begin) * sinogram), additive.begin(),
                         std::plus{});
}

void ScatterInput::add_windows(ScatterWindows& windows, Range rows, Index time_slot, Index first_view) const {
  if (measured_terms() == 0) {
    return;
  }
  windows.rows = rows_read(rows);
  for (const ScatterTerm& term : terms_) {
    Buffer<float> counts = source_.read(windows.rows, {term.window, time_slot}).counts;
    std::ranges::replace_if(
        counts, [](float count) { return count < 0; }, 0.0F);
    windows.terms.push_back({term.window, term.weight, std::move(counts), first_view});
  }
  if (smoothing_fwhm_mm_) {
    windows.smoothing.emplace(shape_, active_rows_, geometry_, *smoothing_fwhm_mm_);
  }
}

}  // namespace osem
