#include "tools/model/job.hpp"
#include "tools/model/attenuation_input.hpp"

#include <cmath>
#include <utility>
#include "data/slices.hpp"
#include "recon/photopeaks.hpp"
#include "tools/flags/peak_options.hpp"
#include "tools/flags/values.hpp"
#include "tools/log.hpp"
#include "tools/model/algorithm_choice.hpp"
#include "tools/model/image_input.hpp"
#include "tools/model/padded_rows.hpp"

namespace osem {
namespace {

Subsets choose_subsets(const System& system, const std::optional<Index>& count, const Checks& checks) {
  Subsets subsets = about_file(
      system.file, [&] { return Subsets::choose(system.stored.tables.shape().views, count, system.stored.subsets); });
  if (!subsets.uses_each_view_once()) {
    checks.report(system.file.string(),
                  doubt(Check::tables, "/subsets does not use each of the ", subsets.views(),
                        " views once; it is followed as it is, so views that it leaves out are ignored"));
  }
  return subsets;
}

bool follows_table(const std::optional<SubsetTable>& table, const Subsets& subsets) {
  return table && table->rows.value_or(subsets.count()) == subsets.count();
}

std::vector<Measurement> choose_windows(const std::vector<JobOptions>& peaks, const Measurement& first) {
  std::vector<Measurement> sources{first};
  for (const JobOptions& peak : std::span(peaks).subspan(1)) {
    const Measurement source = first.with_choice(peak.stack);
    if (std::ranges::count(sources, source.window(), &Measurement::window) > 0) {
      throw InputError(first.file.string(), ": {window} names window ", source.window() + 1, " twice: give it once");
    }
    sources.push_back(source);
  }
  return sources;
}

/// The first peak's have their own names, and the others' start with peak2_ and so on.
Attributes peak_settings(const std::vector<Peak>& peaks, const std::vector<JobOptions>& options) {
  Attributes all;
  for (std::size_t index = 0; index < peaks.size(); ++index) {
    const Peak& peak = peaks[index];
    Attributes own = merged(merged(peak.source.settings(peak.source.time_slots().begin), peak.system.settings),
                            merged(peak.corrections.settings, peak.scatter.settings()));
    if (const std::optional<double>& sensitivity = options[index].sensitivity) {
      own["sensitivity"] = *sensitivity;
    }
    for (const auto& [name, value] : own) {
      if (const auto first = all.find(name); first == all.end() || first->second != value) {
        all[index == 0 ? name : text("peak", index + 1, "_", name)] = value;
      }
    }
  }
  return all;
}

Tables joint_tables(const std::vector<System>& systems, const std::vector<JobOptions>& options) {
  if (systems.size() == 1) {
    return systems.front().stored.tables;
  }
  std::vector<Photopeak> peaks;
  for (std::size_t index = 0; index < systems.size(); ++index) {
    peaks.push_back({systems[index].stored.tables,
                     options[index].sensitivity.value_or(1) / options.front().sensitivity.value_or(1)});
  }
  return join_tables(peaks);
}

/// Activity just past the active rows spreads onto them, so the grid goes on as far as the response reaches.
Range reaching_past(Range slices, Range active_rows, const System& system, const Measurement& source) {
  if (!system.built || source.acquisition().nothing_beyond_rows) {
    return slices;
  }
  const Index reach = system.stored.tables.shape().axial_taps / 2;
  return reach == 0
             ? slices
             : Range{std::min(slices.begin, active_rows.begin - reach), std::max(slices.end, active_rows.end + reach)};
}

/// The rows are the first photopeak's.
std::vector<CountReview> review_peaks(const std::optional<RowChoice>& rows, std::span<const Measurement> sources,
                                      std::span<const System> systems, bool couples_slices) {
  const PatientGrid& grid = systems.front().grid;
  const double voxel_mm = grid.spacing.voxel_size_mm.value_or(1);
  std::vector<CountReview> reviews;
  for (std::size_t index = 0; index < sources.size(); ++index) {
    reviews.push_back(review_counts(
        sources[index], {.geometry = systems[index].geometry,
                         .rows = index == 0 ? rows : RowChoice{RowChoice::Kind::given, reviews.front().active_rows},
                         .built = systems[index].built,
                         .couples_slices = couples_slices,
                         .grid_mm = std::array{static_cast<double>(grid.shape.nx) * voxel_mm,
                                               static_cast<double>(grid.shape.ny) * voxel_mm}}));
  }
  return reviews;
}

/// For tables from geometry: sets where the image starts, and returns the subsets that the counts bear.
std::optional<Index> suit_counts(std::span<const CountReview> reviews, const TableShape& tables,
                                 OsemOptions& algorithm) {
  const CountReview& first = reviews.front();
  if (!(first.counts > 0 && std::isfinite(first.counts))) {
    return std::nullopt;
  }
  algorithm.start_level =
      first.counts / first.bins * static_cast<double>(tables.bins) / static_cast<double>(tables.voxels());
  double events_per_bin = 0;
  for (const CountReview& review : reviews) {
    events_per_bin += review.counts > 0 ? review.counts / review.event / review.bins : 0;
  }
  return bearable_subsets(tables.views, events_per_bin);
}

void check_attenuation(const JobOptions& options, const Measurement& source, const System& system) {
  const AttenuationOptions& attenuation = options.system.attenuation;
  if (attenuation.none && attenuation.ct) {
    throw InputError("{mu} none and {ct} contradict each other: leave out one of the two");
  }
  const bool is_corrected = source.is_corrected("ATTN");
  if (is_corrected && attenuation.given()) {
    source.report(
        refusal(Check::attenuation, "its counts are corrected for attenuation already: leave out {ct} and {mu}"));
  }
  // Supplied tables may hold attenuation, and so may a PET scan's own factors.
  const bool may_be_held =
      !system.built || (source.modality() == Modality::pet && source.header.has_slice_normalization);
  if (options.calibration.cps_per_mbq && !attenuation.given() && !attenuation.none && !may_be_held && !is_corrected) {
    source.report(refusal(Check::attenuation,
                          "without attenuation, {calibration} gives a fraction of a body's activity: ",
                          "give {ct} or {mu}, or {mu} none for a source in air"));
  }
}

/// `initial` and `mask`, which are for the slices that face rows, and go on unchanged past them.
void add_images(Job& job, const AlgorithmOptions& options) {
  const Range solved = std::exchange(job.slices, clipped(job.slices, job.source().all_rows()));
  const auto padded = [&](Image image) {
    return solved == job.slices ? std::move(image) : copy_slices(image, within(solved, job.slices));
  };
  if (options.initial) {
    job.initial = padded(read_initial(*options.initial, job));
    job.settings["initial"] = options.initial->string();
  }
  if (options.mask) {
    job.mask = padded(read_mask(*options.mask, job));
    job.settings["mask"] = options.mask->string();
  }
  job.slices = solved;
}

}  // namespace

Job load_job(const JobOptions& options, const Measurement& source, TableCache* cache,
             const std::optional<Moment>& first_start) {
  const std::vector<JobOptions> each = options_of_peaks(options);
  const std::vector<Measurement> sources = choose_windows(each, source);
  std::ignore = source.window();
  const Range kept = about_file(source.file, [&] { return select_slices(options.slices, source.all_rows().end); });
  std::vector<System> systems;
  for (std::size_t index = 0; index < each.size(); ++index) {
    systems.push_back(load_system(each[index].system, sources[index], {}, cache));
  }
  const System& system = systems.front();
  const Tables tables = joint_tables(systems, each);
  const Calibration calibration = calibrate(options.calibration, source, system, first_start);
  check_attenuation(options, source, system);
  const std::vector<CountReview> reviews = review_peaks(options.active_rows, sources, systems, tables.couples_slices());
  const Range active_rows = reviews.front().active_rows;

  OsemOptions algorithm = choose_algorithm(options.algorithm, system.grid.spacing);
  const std::optional<Index> bearable =
      system.built ? suit_counts(reviews, system.stored.tables.shape(), algorithm) : std::nullopt;
  std::vector<Subsets> subsets;
  subsets.reserve(systems.size());
  for (const System& own : systems) {
    subsets.push_back(choose_subsets(own, either(options.algorithm.subsets, bearable), source.checks));
  }
  if (system.built && !options.algorithm.iterations) {
    algorithm.iterations = usual_iterations(subsets.front().count());
  }

  const System& widest =
      *std::ranges::max_element(systems, {}, [](const System& own) { return own.stored.tables.shape().axial_taps; });
  const Range slices =
      reaching_past(slices_to_compute(widest, kept, algorithm.prior.beta > 0), active_rows, widest, source);
  Job job{.peaks{},
          .slices = slices,
          .kept = kept,
          .active_rows = active_rows,
          .shown = options.keep_unmeasured ? slices : active_rows,
          .calibration = calibration,
          .tables = tables,
          .subsets = subsets.size() == 1 ? subsets.front() : join_subsets(subsets),
          .algorithm = algorithm};
  for (std::size_t index = 0; index < each.size(); ++index) {
    ScatterInput scatter(each[index].scatter, sources[index], systems[index], reviews[index]);
    for (Peak& other : job.peaks) {
      scatter.smooth_like(other.scatter);
      other.scatter.smooth_like(scatter);
    }
    Corrections corrections =
        load_corrections(each[index].system.attenuation, sources[index], systems[index], slices, active_rows);
    corrections.weigh_views(calibration.view_normalization, reviews[index].dead_views, source.acquisition().time_slots);
    if (corrections.mu_per_cm) {
      check_map_holds_counts(sources[index], active_rows, *corrections.mu_per_cm, slices.begin,
                             corrections.voxel_size_mm, corrections.geometry);
    }
    job.peaks.push_back({sources[index], systems[index], std::move(corrections), std::move(scatter)});
  }
  job.settings = merged(merged(peak_settings(job.peaks, each), calibration.settings), algorithm_settings(algorithm));
  job.settings.insert(
      {{"slices", to_word(kept)},
       {"subsets", job.subsets.count()},
       {"subset_order", follows_table(system.stored.subsets, job.subsets) ? "/subsets" : "interleaved"}});
  const bool has_unmeasured = active_rows.begin > kept.begin || active_rows.end < kept.end;
  if (has_unmeasured && tables.couples_slices() && !options.keep_unmeasured) {
    log::info("slices that face dead rows are solved for, but saved as 0 ({keep_unmeasured} saves them)");
    job.settings["unmeasured_slices"] = "set to 0";
  }
  add_images(job, options.algorithm);
  return job;
}

Scan load_scan(const Peak& peak, Index time_slot, Range slices) {
  const Measurement& source = peak.source;
  ScanArrays arrays = read_padded(source, slices, {source.window(), time_slot});
  peak.scatter.add_to(arrays.additive, slices, time_slot);
  peak.corrections.apply(arrays, slices, time_slot);
  const ScanShape shape{slices.size(), source.header.shape.views, source.header.shape.bins};
  return about_file(source.file, [&] { return Scan(shape, std::move(arrays), slices.begin); });
}

Scan load_scan(const Job& job, Index time_slot, Range slices) {
  std::vector<Scan> scans;
  for (const Peak& peak : job.peaks) {
    scans.push_back(load_scan(peak, time_slot, slices));
  }
  return scans.size() == 1 ? std::move(scans.front()) : join_scans(scans);
}

ScatterWindows load_windows(const Job& job, Index time_slot) {
  ScatterWindows windows;
  const ScanShape shape{job.slices.size(), job.source().header.shape.views, job.source().header.shape.bins};
  for (Index index = 0; index < std::ssize(job.peaks); ++index) {
    job.peaks[index].scatter.add_windows(windows, job.slices, time_slot, index * shape.views);
  }
  if (windows.terms.empty()) {
    return windows;
  }
  std::vector<Buffer<float>> fixed;
  for (const Peak& peak : job.peaks) {
    Buffer<float>& additive =
        fixed.emplace_back(read_padded(peak.source, job.slices, {peak.source.window(), time_slot}).additive);
    if (peak.scatter.measured_terms() == 0) {
      peak.scatter.add_to(additive, job.slices, time_slot);
    }
    std::ranges::replace_if(
        additive, [](float value) { return value < 0; }, 0.0F);
  }
  windows.fixed_additive =
      join_views(std::vector(fixed.size(), shape), std::vector<std::span<const float>>(fixed.begin(), fixed.end()), 0);
  return windows;
}

PieceOptions::PieceOptions(const Job& job, Range slices) : options_(job.algorithm) {
  const auto part = [&](const std::optional<Image>& whole, std::optional<Image>& copy) -> const Image* {
    if (!whole) {
      return nullptr;
    }
    return slices == job.slices ? &*whole : &copy.emplace(copy_slices(*whole, within(slices, job.slices)));
  };
  options_.initial = part(job.initial, initial_);
  options_.mask = part(job.mask, mask_);
}

}  // namespace osem
