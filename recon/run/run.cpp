#include "recon/run/run.hpp"

#include <algorithm>
#include <cmath>

#include "data/physics/energy_windows.hpp"
#include "data/support/side_by_side.hpp"
#include "data/support/statistics.hpp"
#include "data/support/stopwatch.hpp"
#include "data/support/words.hpp"
#include "recon/run/demand.hpp"

namespace osem {
namespace {

/// Only what will be held whole in any case, and fits with room to spare.
std::future<std::vector<Scan>> read_ahead(const Job& job, const ResultOptions& options, const Engine& engine,
                                          const Company& company) {
  const Demand demand = demand_of(job, options, company);
  if (company.tasks_at_once == 1 || demand.division != Division::none ||
      demand.fixed_bytes + demand.slices * demand.bytes_per_slice > engine.host_limit() / 4) {
    return {};
  }
  return started(
      [&job, at_once = company.tasks_at_once] { return job.load(job.scan().time_slots().begin, job.slices, at_once); },
      true);
}

Schedule schedule_job(const Job& job, const ResultOptions& options, Engine& engine, const Company& company) {
  const Stopwatch stopwatch;
  std::ignore = engine.backend();
  job.scan().checks.detail("waiting for the back end took ", std::lround(stopwatch.milliseconds()), " ms");
  try {
    return engine.schedule(plan_requests(job), demand_of(job, options, company),
                           company.is_alone ? engine.workers() : 1, company.ranks.place().ranks);
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(text(job.scan().file.string(), ": ", error.what()));
  }
}

bool is_map(const Job& job) { return job.algorithm.algorithm == Algorithm::map; }

std::string name_of(const Peak& peak, Index beds) {
  const EnergyWindow& window = peak.scan.acquisition().windows[peak.scan.window()];
  const std::string energies =
      window.ranges.empty() ? text("window ", peak.scan.window() + 1) : describe_energies(window);
  return beds > 1 ? text("bed ", peak.bed + 1, ", ", energies) : energies;
}

}  // namespace

Run::Run(Job job, ResultOptions options, Engine& engine, const Company& company)
    : job_(std::move(job)),
      options_(std::move(options)),
      engine_(&engine),
      ranks_(company.ranks),
      read_ahead_(read_ahead(job_, options_, engine, company)),
      schedule_(schedule_job(job_, options_, engine, company)) {
  const Checks& checks = job_.scan().checks;
  if (options_.save_every > job_.algorithm.iterations) {
    throw InputError("{save_every} is ", *options_.save_every, " but {iterations} is ", job_.algorithm.iterations,
                     ": give at most that");
  }
  if (!schedule_.sizes.fits) {
    checks.say(Level::warning,
               text("the back end's smallest workspace takes the memory to ", memory_text(schedule_.sizes.needed_bytes),
                    ", past the limit of ", memory_text(engine.host_limit())));
  }
  const TableShape& shape = job_.peaks.front().tables().shape();
  const Index slots = job_.scan().time_slots().size();
  checks.note("reconstructing ", slots > 1 ? text(slots, " time slots of ") : "", shape.nx, " x ", shape.ny, " x ",
              job_.slices.size(), " voxels from ", shape.views * std::ssize(job_.peaks), " views of ", shape.bins,
              " bins; iterations: ", is_map(job_) ? "at most " : "", job_.algorithm.iterations,
              ", subsets: ", job_.subsets());
  if (ranks_.place().ranks > 1 && !is_in_pieces()) {
    checks.say(Level::warning,
               "these slices cannot be taken apart, so one rank does all the work: to use the others, "
               "give `osem batch` several scans");
  }
  room_ = engine.reserve(schedule_);
}

Attributes Run::settings(Index time_slot) const {
  Attributes all = merged(merged(job_.scan().settings(time_slot), job_.settings), schedule_.settings);
  std::vector<std::string> warnings = job_.scan().checks.warnings();
  std::ranges::transform(warnings, warnings.begin(), printable);
  if (!warnings.empty()) {
    all["warnings"] = joined(warnings, "\n");
  }
  return all;
}

Result Run::solve(Index time_slot, const Callbacks& callbacks) const {
  if (!is_in_pieces()) {
    return solve_whole(time_slot, callbacks);
  }
  const ImageShape shape = job_.grid.cut(job_.kept).shape;
  Image image(shape, Buffer<float>(shape.size()));
  const auto keep = [&](const StoredPiece& piece, std::span<const float> values) {
    std::ranges::copy(values, image.values(piece.slices).begin());
    if (callbacks.on_piece) {
      callbacks.on_piece(time_slot, {job_.kept.begin + piece.slices.begin, job_.kept.begin + piece.slices.end}, values);
    }
  };
  solve_pieces(time_slot, {}, keep, callbacks.on_progress);
  return finish(time_slot, std::move(image));
}

Result Run::solve_whole(Index time_slot, const Callbacks& callbacks) const {
  Extras extras{.likelihoods = options_.likelihoods || options_.evidence};
  if (options_.save_every && callbacks.on_iteration) {
    extras.image_interval = *options_.save_every;
    extras.on_image = [&](Index iteration, const Image& image) {
      Result so_far = finish(time_slot, job_.calibrated(image, job_.slices));
      so_far.settings["iterations_run"] = iteration;
      callbacks.on_iteration(time_slot, iteration, so_far);
    };
  }
  const double one_solve = 1 / static_cast<double>(1 + options_.replicates.value_or(0));
  const Stopwatch stopwatch;
  std::vector<Scan> scans = read_ahead_.valid() && time_slot == job_.scan().time_slots().begin
                                ? read_ahead_.get()
                                : job_.load(time_slot, job_.slices);
  job_.scan().checks.detail("waiting for the counts took ", std::lround(stopwatch.milliseconds()), " ms");
  Solved solved =
      solve_piece(*engine_, schedule_, job_, scans, job_.slices, extras, part_of(callbacks.on_progress, one_solve));
  report_findings(job_, solved.findings);

  Result result = finish(time_slot, options_.evidence ? job_.calibrated(solved.image, job_.slices)
                                                      : job_.calibrated(std::move(solved.image), job_.slices));
  if (job_.algorithm.stop_change > 0 || is_map(job_)) {
    result.settings["iterations_run"] = solved.iterations;
  }
  if (options_.replicates) {
    add_uncertainty(result, time_slot, scans, solved.iterations, part_of(callbacks.on_progress, 1 - one_solve));
  }
  if (options_.evidence) {
    result.evidence = evidence(std::move(scans), solved);
  }
  return result;
}

Result Run::finish(Index time_slot, Image image) const {
  Result result{.volume = job_.placed(job_.filtered(std::move(image))),
                .settings = settings(time_slot),
                .findings = job_.scan().checks.findings()};
  if (job_.regions) {
    result.regions = job_.regions->table(result.volume.image, result.volume.units);
  }
  return result;
}

void Run::add_uncertainty(Result& result, Index time_slot, std::span<const Scan> scans, Index iterations,
                          const Advance& advance) const {
  const Index replicates = options_.replicates.value_or(0);
  const Image& image = result.volume.image;
  const PieceOptions piece(job_, job_.slices);
  OsemOptions algorithm = piece.get();
  // With MAP, each replicate goes on to its own optimum.
  algorithm.iterations = is_map(job_) ? algorithm.iterations : iterations;
  algorithm.stop_change = 0;
  RunningMoments moments(image.shape().size());
  RegionSpread spread;
  engine_->solve(schedule_, [&](TableModel& model, Index batch_slices) {
    algorithm.batch_slices = batch_slices;
    std::vector<ScanDraws> draws;
    for (const Peak& peak : job_.peaks) {
      draws.push_back(peak.draws(time_slot, job_.beds()));
    }
    Bootstrap bootstrap({model, scans}, algorithm, options_.seed.value_or(0), std::move(draws));
    while (moments.count() < replicates) {
      const Image replicate = job_.filtered(job_.calibrated(bootstrap.replicate(moments.count()), job_.slices));
      moments.add(replicate.values());
      if (job_.regions) {
        spread.add(job_.regions->measure(replicate, result.volume.units));
      }
      part_of(advance, 1 / static_cast<double>(replicates))(1);
    }
    if (is_map(job_) && bootstrap.distance_left() > map_tolerance) {
      job_.scan().report(doubt(Check::convergence, "a replicate ended up to an estimated ",
                               rounded(100 * bootstrap.distance_left(), 3),
                               " % from its optimum: give more {iterations}"));
    }
  });
  result.settings = merged(settings(time_slot), result.settings);
  result.findings = job_.scan().checks.findings();
  result.deviation.emplace(image.shape(), moments.standard_deviations());
  if (job_.regions) {
    result.regions = job_.regions->table(image, result.volume.units, spread);
  }
}

Evidence Run::evidence(std::vector<Scan> scans, const Solved& solved) const {
  std::vector<Buffer<float>> projected;
  engine_->solve(schedule_, [&](TableModel& model, Index batch_slices) {
    projected = Problem(model, scans).project(solved.image, batch_slices);
  });
  Evidence all{.log_likelihoods = solved.findings.log_likelihoods,
               .mu_per_cm = job_.mu_per_cm(),
               .labels = job_.regions ? std::optional(job_.regions->labels()) : std::nullopt};
  for (std::size_t index = 0; index < scans.size(); ++index) {
    const Peak& peak = job_.peaks[index];
    all.scans.push_back({name_of(peak, job_.beds()), std::move(scans[index]), std::move(projected[index]),
                         peak.tables(), peak.corrections.slices.begin});
    if (peak.number == 0) {
      all.acquisitions.push_back(peak.scan.acquisition());
    }
  }
  return all;
}

}  // namespace osem
