#include "recon/run/piece_solving.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <utility>

#include "data/resample.hpp"
#include "recon/checks/misfit.hpp"
#include "recon/model/volume_grid.hpp"

namespace osem {
namespace {

/// Of the first photopeak of the bed that has the brightest row.
RowFit sample_fit(const Job& job, std::span<const Scan> scans, const Image& image, Range slices) {
  RowFit brightest;
  for (std::size_t index = 0; index < scans.size(); ++index) {
    const Peak& peak = job.peaks[index];
    const std::vector<Index> views = sample_views(peak.subsets);
    const std::vector<double> counts = sample_counts(peak.tables(), scans[index], views);
    const Index row = std::ranges::max_element(counts) - counts.begin();
    if (peak.number > 0 || (index > 0 && counts[row] <= brightest.counts)) {
      continue;
    }
    std::optional<Image> own;
    if (peak.cut) {
      own = resample(image, placement_of({}), {std::ssize(counts), image.shape().ny, image.shape().nx},
                     placement_of(*peak.cut))
                .image;
    }
    brightest = {peak.rows(slices).begin + row, counts[row],
                 misplaced_share(peak.tables(), scans[index], own ? *own : image, views, row)};
  }
  return brightest;
}

/// The user's own limits on the image may keep it from the counts, so with those the worst is a warning.
Finding judge_fit(const Job& job, const Findings& findings) {
  const bool is_free = !job.mask && !is_penalised(job.algorithm);
  const char* cover = job.mask ? "that the mask covers the body" : "that the grid covers the body";
  const double starved = findings.starved_counts > 0 ? findings.starved_counts / findings.net_counts : 0;
  if (starved > 0.01) {
    return {
        Check::fit, is_free && starved > 0.75 ? Verdict::refusal : Verdict::warning,
        text("the image explains under half of the measured counts in ", findings.starved_slices,
             " slices, which hold ", std::lround(100 * starved), " % of them, first in slice ", findings.first_starved,
             job.subsets() > 1 ? text(": with few counts, use fewer subsets than ", job.subsets(), "; otherwise") : ":",
             " check ", cover)};
  }
  const RowFit& fit = findings.brightest;
  const std::string words = text("the image's projection misplaces ", std::lround(100 * fit.misplaced_share),
                                 " % of the counts in row ", fit.row);
  // The first updates leave a point's counts spread out.
  const double excess = fit.misplaced_share - 1 / static_cast<double>(std::max<Index>(fit.updates, 1));
  // Attenuation that is not modelled can hide either of two sources, which misplaces up to half of the counts.
  const bool is_whole_model = job.peaks.front().corrections.mu_per_cm || job.scan().modality() == Modality::pet;
  if (excess < (is_whole_model ? 0.2 : 0.3)) {
    return passed(Check::fit, words);
  }
  return {
      Check::fit, is_free && excess > (is_whole_model ? 0.35 : 0.5) ? Verdict::refusal : Verdict::warning,
      text(words, ", so it does not explain them: check ",
           job.peaks.front().scanner.built ? "the angles" : "that the tables are this scan's, as [view][y][x]",
           is_whole_model ? "" : ", the attenuation", job.algorithm.prior.beta > 0 ? ", {beta}" : "", ", and ", cover)};
}

void report_search(const Job& job, const Reconstruction& result) {
  const std::string words = fmt::format("after iteration {} the image is up to an estimated {:.3g} % from the optimum",
                                        result.iterations, 100 * result.distance_left);
  if (result.distance_left <= map_tolerance) {
    job.scan().checks.note(words);
    return;
  }
  job.scan().report(doubt(Check::convergence, words,
                          result.iterations < job.algorithm.iterations
                              ? ", and rounding allows no further step: lower {beta}"
                              : ": give more {iterations}"));
}

}  // namespace

void Findings::add(const Findings& more) {
  negative_counts += more.negative_counts;
  negative_additive += more.negative_additive;
  if (more.starved_slices > 0) {
    first_starved = starved_slices > 0 ? std::min(first_starved, more.first_starved) : more.first_starved;
  }
  starved_slices += more.starved_slices;
  held_slices += more.held_slices;
  net_counts += more.net_counts;
  starved_counts += more.starved_counts;
  if (std::pair(more.brightest.counts, -more.brightest.row) > std::pair(brightest.counts, -brightest.row)) {
    brightest = more.brightest;
  }
  log_likelihoods.resize(std::max(log_likelihoods.size(), more.log_likelihoods.size()));
  std::ranges::transform(more.log_likelihoods, log_likelihoods, log_likelihoods.begin(), std::plus{});
}

std::string Findings::to_line() const {
  std::string line = fmt::format("{} {} {} {} {} {} {} {} {} {} {}", negative_counts, negative_additive, starved_slices,
                                 first_starved, held_slices, net_counts, starved_counts, brightest.row,
                                 brightest.counts, brightest.misplaced_share, brightest.updates);
  for (const double likelihood : log_likelihoods) {
    line += fmt::format(" {}", likelihood);
  }
  return line;
}

Findings Findings::from_line(const std::string& line) {
  std::istringstream fields(line);
  Findings read;
  fields >> read.negative_counts >> read.negative_additive >> read.starved_slices >> read.first_starved >>
      read.held_slices >> read.net_counts >> read.starved_counts >> read.brightest.row >> read.brightest.counts >>
      read.brightest.misplaced_share >> read.brightest.updates;
  for (double likelihood = 0; fields >> likelihood;) {
    read.log_likelihoods.push_back(likelihood);
  }
  return read;
}

void note_likelihood(const Job& job, Index iteration, double likelihood) {
  job.scan().checks.detail(fmt::format("iteration {}: log-likelihood {:.10g}", iteration, likelihood));
}

void report_findings(const Job& job, const Findings& findings) {
  const Measurement& scan = job.scan();
  if (findings.negative_counts > 0) {
    scan.report(doubt(Check::negative_counts, findings.negative_counts, " negative counts were set to 0"));
  }
  if (findings.negative_additive > 0) {
    scan.report(
        doubt(Check::negative_counts, findings.negative_additive, " negative values of /additive were set to 0"));
  }
  if (findings.held_slices > 0) {
    scan.report(doubt(Check::convergence, "in ", findings.held_slices,
                      " slices the prior outweighed the data, which makes ",
                      "OSL unstable: lower {beta}, or use {algorithm} map"));
  }
  scan.report(judge_fit(job, findings));
}

Solved solve_piece(Engine& engine, const Schedule& schedule, const Job& job, std::span<const Scan> scans, Range slices,
                   const Extras& extras, const Advance& advance) {
  const PieceOptions piece(job, slices);
  OsemOptions options = piece.get();
  Findings findings;
  for (const Scan& scan : scans) {
    findings.negative_counts += scan.negative_counts();
    findings.negative_additive += scan.negative_additive();
  }
  const auto progress = by_fractions(advance);
  options.on_progress = std::ref(progress);
  options.on_image = extras.on_image;
  options.image_interval = extras.image_interval;
  if (extras.likelihoods) {
    options.on_likelihood = [&](Index iteration, double likelihood) {
      findings.log_likelihoods.resize(iteration);
      findings.log_likelihoods.back() = likelihood;
      if (slices == job.slices) {
        note_likelihood(job, iteration, likelihood);
      }
    };
  }
  std::optional<Reconstruction> result;
  engine.solve(schedule, [&](TableModel& model, Index batch_slices) {
    options.batch_slices = batch_slices;
    result = reconstruct({model, scans}, options);
  });
  progress(1);
  findings.starved_slices = std::ssize(result->starved_slices);
  findings.first_starved = result->starved_slices.empty() ? 0 : slices.begin + result->starved_slices.front();
  findings.net_counts = result->net_counts;
  findings.starved_counts = result->starved_counts;
  findings.brightest = sample_fit(job, scans, result->image, slices);
  findings.brightest.updates = result->iterations * job.subsets();
  findings.held_slices = std::ranges::count_if(result->held_slices, [&](Index slice) {
    return std::ranges::any_of(job.measured, [&](Range run) { return contains(run, slices.begin + slice); });
  });
  if (options.algorithm == Algorithm::map) {
    report_search(job, *result);
  } else if (options.stop_change > 0 && result->last_change <= options.stop_change) {
    job.scan().checks.note("stopped after iteration ", result->iterations, ", which changed the image by ",
                           result->last_change);
  } else if (options.stop_change > 0) {
    job.scan().report(doubt(Check::convergence, "the last of ", result->iterations,
                            " iterations still changed the image by ", result->last_change,
                            ", more than {stop_change}: give more {iterations}"));
  }
  return {std::move(result->image), std::move(findings), result->iterations};
}

}  // namespace osem
