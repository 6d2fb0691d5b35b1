#include "recon/model/timing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/metadata.hpp"
#include "data/physics/decay.hpp"
#include "data/physics/energy_windows.hpp"
#include "data/physics/nuclides.hpp"

namespace osem {
namespace {

constexpr double hour_s = 3600;
constexpr double whole_day_s = 24 * hour_s;

std::string hours_text(double seconds) { return fmt::format("{:.3g} h", std::abs(seconds) / hour_s); }

/// Of each view, for all its time slots together.
struct ViewTimes {
  std::vector<double> starts_s;  ///< From the scan's start.
  std::vector<double> lengths_s;

  [[nodiscard]] double end_s() const {
    return std::transform_reduce(
        starts_s.begin(), starts_s.end(), lengths_s.begin(), 0.0,
        [](double one, double other) { return std::max(one, other); }, std::plus{});
  }
};

/// The file's starts, unless the durations that go with them were replaced. A PET scanner takes all views at once.
ViewTimes view_times(const Measurement& scan, std::vector<double> durations_s, bool typed) {
  const Acquisition& acquisition = scan.acquisition();
  const std::vector<double>& stored = acquisition.view_start_s;
  ViewTimes times{stored, std::move(durations_s)};
  std::ranges::for_each(times.lengths_s, [&](double& time) { time *= static_cast<double>(acquisition.time_slots); });
  if (!stored.empty() && !typed) {
    return times;
  }
  const Index views = std::ssize(times.lengths_s);
  const Index views_per_head = scan.modality() == Modality::pet ? 1 : divide_up(views, acquisition.heads);
  times.starts_s.assign(views, stored.empty() ? 0 : std::ranges::min(stored));
  for (Index view = 1; view < views; ++view) {
    if (view % views_per_head != 0) {
      times.starts_s[view] = times.starts_s[view - 1] + times.lengths_s[view - 1];
    }
  }
  return times;
}

/// A time with no date that is this long before the scan may as well be just after it.
constexpr double doubtful_s = 0.75 * whole_day_s;

Finding day_in_doubt(const char* what, double after_s) {
  return refusal(Check::time, what, " is ", hours_text(after_s), " before the scan's start, or ",
                 hours_text(after_s + whole_day_s), " after it: give its date too, as in {decay_to} 2024-05-17T09:30");
}

// Each of the next three gives the seconds from the start to the reference time.

/// With no date, an injection is the last such time before the scan's end.
double injection_s(const Tracer& tracer, const Measurement& scan, const Moment& start, double end_s) {
  const Moment& injection = tracer.injection;
  if (!injection.seconds) {
    throw InputError(scan.file.string(),
                     ": does not say when the injection was: give that time, as in {decay_to} 2024-05-17T09:30");
  }
  if (injection.day && start.day) {
    const double after_s = seconds_between(start, injection).value_or(0);
    if (after_s > end_s) {
      scan.report(refusal(Check::time, "its injection is ", hours_text(after_s),
                          " after the scan's start: give the right time with {decay_to}"));
    }
    return after_s;
  }
  if (tracer.half_life_s > whole_day_s / 2) {
    scan.report(refusal(Check::time, "gives the injection's time but not the days until the scan, and ", tracer.nuclide,
                        " may be scanned days later: give both, as in {decay_to} 2024-05-17T09:30"));
  }
  double after_s = *injection.seconds - start.seconds.value_or(0);
  after_s -= after_s > end_s ? whole_day_s : 0;
  if (after_s < -doubtful_s) {
    scan.report(day_in_doubt("its injection", after_s));
  }
  return after_s;
}

/// A time with no date is on the scan's day, unless that puts it over 12 hours after the start.
double typed_s(const Moment& typed, const Tracer& tracer, const Measurement& scan, const Moment& start, double end_s) {
  if (typed.day) {
    if (!start.day) {
      throw InputError(scan.file.string(),
                       ": does not say on which day it started: give {decay_to} a time of day alone");
    }
    return seconds_between(start, typed).value_or(0);
  }
  if (tracer.injection.day && start.day && std::abs(tracer.injection.seconds.value_or(-hour_s) - *typed.seconds) < 60) {
    return seconds_between(start, {tracer.injection.day, typed.seconds}).value_or(0);
  }
  double after_s = *typed.seconds - *start.seconds;
  if (after_s > whole_day_s / 2) {
    after_s -= whole_day_s;
  } else if (after_s < -doubtful_s) {
    scan.report(day_in_doubt("{decay_to}", after_s));
  } else if (after_s > end_s + hour_s) {
    scan.report(doubt(Check::time, "{decay_to} is taken to be ", hours_text(after_s),
                      " after the scan's start: if it is of the day before, give its date too"));
  }
  return after_s;
}

double reference_s(const DecayTarget& target, const Tracer& tracer, const Measurement& scan, const Moment& first_start,
                   double end_s) {
  const Moment& start = scan.acquisition().exam.start;
  if (target.kind == DecayTarget::Kind::start && start == first_start) {
    return 0;
  }
  if (!start.seconds || !first_start.seconds) {
    throw InputError(scan.file.string(), ": does not say when it started, so ",
                     start == first_start ? "it cannot be corrected to a clock time: give {decay_to} start"
                                          : "decay between the beds is unknown: leave out {decay_to}");
  }
  if (target.kind == DecayTarget::Kind::start) {
    return 0;
  }
  return target.kind == DecayTarget::Kind::injection ? injection_s(tracer, scan, first_start, end_s)
                                                     : typed_s(target.moment, tracer, scan, first_start, end_s);
}

/// The share of the reference activity that each view's counts stand for. It also sets the study's `corrected_to`.
std::vector<double> decay_factors(std::optional<DecayTarget> target, const Measurement& scan, const ViewTimes& times,
                                  bool has_other_beds, Exam& exam) {
  const Exam& own = scan.acquisition().exam;
  const Tracer tracer = exam.tracers.empty() ? Tracer{} : exam.tracers.front();
  const double since_first_s = seconds_between(exam.start, own.start).value_or(0);
  std::vector<double> factors(times.starts_s.size(), 1);
  if (own.corrected_to) {
    scan.checks.note("the counts are corrected for decay already");
    if (has_other_beds && tracer.half_life_s) {
      target = target.value_or(DecayTarget{});
    }
  }
  if (!target) {
    if (since_first_s != 0 && tracer.half_life_s) {
      std::ranges::fill(factors, decay_factor(*tracer.half_life_s, since_first_s));
      scan.checks.note(scan.file.string(), ": corrected for ", hours_text(since_first_s),
                       " of decay since the first bed");
    }
    return factors;
  }
  if (!tracer.half_life_s) {
    throw InputError(
        scan.file.string(), ": ",
        tracer.nuclide.empty() ? "names no nuclide" : text("its nuclide, ", tracer.nuclide, ", is unknown"),
        ", and {decay_to} needs the half-life: give it with {half_life}");
  }
  const double half_life_s = *tracer.half_life_s;
  const double after_first_s = reference_s(*target, tracer, scan, exam.start, since_first_s + times.end_s());
  const double delay_s = since_first_s - after_first_s;
  constexpr double most_half_lives = 12;
  if (std::abs(delay_s) > most_half_lives * half_life_s) {
    scan.report(refusal(Check::time, "is ", std::lround(std::abs(delay_s) / half_life_s),
                        " half-lives from the time to correct to: check the date and the nuclide"));
  }
  // Counts that the camera corrected are all of one moment.
  const double corrected_s = seconds_between(own.start, own.corrected_to.value_or(Moment{})).value_or(0);
  for (std::size_t view = 0; view < factors.size(); ++view) {
    factors[view] = about_file(scan.file, [&] {
      return own.corrected_to ? decay_factor(half_life_s, delay_s + corrected_s)
                              : decay_factor(half_life_s, delay_s + times.starts_s[view], times.lengths_s[view]);
    });
  }
  scan.checks.note("decay is corrected to ", hours_text(delay_s), delay_s < 0 ? " after" : " before",
                   " the scan's start, with a half-life of ", half_life_s / hour_s, " h");
  exam.corrected_to = later(exam.start, after_first_s);
  return factors;
}

/// A header may keep the nuclide of an earlier study, and its half-life with it.
void check_tracer(const Measurement& scan) {
  const std::optional<Nuclide> nuclide = find_nuclide(scan.tracer().value_or(Tracer{}).nuclide);
  if (!nuclide || nuclide->lines.empty() || scan.modality() == Modality::pet) {
    return;
  }
  const EnergyWindow& window = scan.acquisition().windows[scan.window()];
  const auto is_counted = [&](const PhotonLine& line) { return holds(window, line.kev); };
  if (!window.ranges.empty() && std::ranges::none_of(nuclide->lines, is_counted)) {
    scan.report(refusal(Check::time, "its window, ", describe_energies(window), ", holds no line of ", nuclide->name,
                        ", so that may not be what decays: give {half_life}"));
  }
}

Exam image_study(const CalibrationOptions& options, const Measurement& scan, const Moment& first_start) {
  Exam exam = scan.acquisition().exam;
  exam.start = first_start;
  exam.tracers.clear();
  if (const std::optional<Tracer> tracer = scan.tracer(); tracer || options.half_life_hours) {
    exam.tracers = {tracer.value_or(Tracer{})};
  }
  if (options.half_life_hours) {
    exam.tracers.front().half_life_s = *options.half_life_hours * hour_s;
  }
  return exam;
}

}  // namespace

std::optional<Moment> earliest_start(std::span<const Measurement> beds) {
  if (beds.size() < 2) {
    return std::nullopt;
  }
  Moment earliest = beds.front().acquisition().exam.start;
  for (const Measurement& bed : beds) {
    if (const Moment& start = bed.acquisition().exam.start; seconds_between(earliest, start).value_or(0) < 0) {
      earliest = start;
    }
  }
  return earliest;
}

Exposures find_exposures(const CalibrationOptions& options, const Measurement& scan,
                         const std::optional<Moment>& first_start) {
  const Acquisition& acquisition = scan.acquisition();
  const Index views = scan.header.shape.views;
  const std::vector<double> durations_s =
      options.view_time_s ? std::vector(views, *options.view_time_s) : acquisition.view_duration_s;
  Exposures exposures{.exam = image_study(options, scan, first_start.value_or(acquisition.exam.start))};
  if (Exam exam = exposures.exam; first_start && !options.decay_to) {
    exposures.share_left = decay_factors({}, scan, {{0}, {0}}, true, exam).front();
  }
  const Index timed = std::ranges::count_if(durations_s, [](double time) { return time > 0; });
  if (timed == 0) {
    return exposures;
  }
  exposures.view_time_s = std::accumulate(durations_s.begin(), durations_s.end(), 0.0) / static_cast<double>(timed);
  if (const auto [shortest, longest] = std::ranges::minmax(durations_s); shortest < longest) {
    scan.checks.note("views last from ", shortest, " to ", longest, " s; each is weighted by its time");
  }
  if (options.decay_to && !options.half_life_hours) {
    check_tracer(scan);
  }
  const ViewTimes times = view_times(scan, durations_s, options.view_time_s.has_value());
  const std::vector<double> factors =
      decay_factors(options.decay_to, scan, times, first_start.has_value(), exposures.exam);
  const bool has_shares = !options.view_time_s && std::ssize(acquisition.slot_shares) == acquisition.time_slots * views;
  for (Index index = 0; index < acquisition.time_slots * views; ++index) {
    exposures.seconds.push_back(std::max(0.0, durations_s[index % views]) * factors[index % views] *
                                (has_shares ? acquisition.slot_shares[index] : 1));
  }
  exposures.settings = describe(Exam{.corrected_to = exposures.exam.corrected_to});
  exposures.settings["scan_duration_s"] = times.end_s() - std::ranges::min(times.starts_s);
  if (options.decay_to) {
    exposures.settings["half_life_s"] = exposures.exam.tracers.front().half_life_s.value_or(0);
  }
  return exposures;
}

}  // namespace osem
