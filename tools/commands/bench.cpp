#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "data/support/stopwatch.hpp"
#include "recon/run/demand.hpp"
#include "tools/commands/commands.hpp"
#include "tools/flags/request.hpp"
#include "tools/output/provenance.hpp"
#include "tools/output/recon_output.hpp"
#include "tools/output/reconstruction.hpp"
#include "tools/support/log.hpp"

namespace osem {
namespace {

constexpr Index usual_repeats = 5;

struct BenchOptions {
  Request recon;
  Index repeats = usual_repeats;
};

void declare_bench(Flags& flags, BenchOptions& options) {
  flags.add("--repeats", "N", options.repeats, parse_repeats, "Runs behind each median, after a warm-up (default: 5)")
      .unrecorded();
  add_image_output_flags(flags, options.recon.output, false);
  add_identifiers_flag(flags, options.recon.output.identifiers);
  add_recon_flags(flags, options.recon, "The scan, or one for each bed position");
}

template <class Measure>
double median_of(Index repeats, Measure measure) {
  std::vector<double> samples(repeats);
  std::ranges::generate(samples, measure);
  std::ranges::sort(samples);
  return (samples[(repeats - 1) / 2] + samples[repeats / 2]) / 2;
}

double time_planning(const BenchOptions& options, const Job& job) {
  Planner planner(options.recon.options.running);
  const auto plan = [&] {
    std::vector<std::unique_ptr<Projector>> plans;
    const Stopwatch stopwatch;
    for (const PlanRequest& own : plan_requests(job)) {
      plans.push_back(planner.plan(own.tables, own.subsets, own.slices, own.iterations));
    }
    return stopwatch.milliseconds();
  };
  plan();
  return median_of(options.repeats, plan);
}

Exit run_bench(const BenchOptions& bench) {
  const Request& request = bench.recon;
  const ReconOptions& options = request.options;
  check_request(request);
  const RunInputs inputs(input_files(request));
  const ReconOutput output(request, {request, ""}, inputs, request.output.force);
  Engine engine(options.running, log::announce);
  const Run run(load_job(open_beds(request), options), options.results, engine,
                {.is_alone = false, .holds_scan = true});
  const Job& job = run.job();
  const Index time_slot = job.scan().time_slots().begin;
  const double plan_ms = time_planning(bench, job);

  const std::vector<Scan> scans = job.load(time_slot, job.slices);
  const PieceOptions piece(job, job.slices);
  std::optional<Reconstruction> result;
  const auto solve = [&](bool time_solve) {
    const Stopwatch stopwatch;
    engine.solve(run.schedule(), [&](TableModel& model, Index batch_slices) {
      OsemOptions algorithm = piece.get();
      algorithm.batch_slices = batch_slices;
      algorithm.time_solve = time_solve;
      result = reconstruct({model, scans}, algorithm);
    });
    return time_solve ? result->solve_ms : stopwatch.milliseconds();
  };
  solve(false);
  const double solve_ms = median_of(bench.repeats, [&] { return solve(true); });
  const double scan_ms = median_of(bench.repeats, [&] { return solve(false); });

  Result finished = run.finish(time_slot, job.calibrated(result->image, job.slices));
  const double uncertainty_ms = !options.results.replicates ? 0 : median_of(bench.repeats, [&] {
    const Stopwatch stopwatch;
    run.add_uncertainty(finished, time_slot, scans, result->iterations, {});
    return stopwatch.milliseconds();
  });
  if (request.output.image || request.output.preview) {
    finished.settings = with_record(finished.settings, provenance("recon", request.given, inputs));
    output.write(finished, {});
  }

  constexpr double bytes_per_mb = 1e6;
  const TableShape& shape = job.peaks.front().tables().shape();
  nlohmann::ordered_json report{{"backend", to_word(engine.backend())},
                                {"description", find_text(run.schedule().settings, "backend_description")},
                                {"plan_ms", plan_ms},
                                {"solve_ms", solve_ms},
                                {"scan_ms", scan_ms},
                                {"peak_device_mb", static_cast<double>(engine.peak_device_bytes()) / bytes_per_mb},
                                {"iterations", result->iterations},
                                {"subsets", job.subsets()},
                                {"repeats", bench.repeats},
                                {"sizes",
                                 {{"slices", job.slices.size()},
                                  {"views", shape.views},
                                  {"bins", shape.bins},
                                  {"ny", shape.ny},
                                  {"nx", shape.nx},
                                  {"lsf_rows", shape.lsf_rows},
                                  {"lsf_length", shape.lsf_length},
                                  {"axial_taps", shape.axial_taps}}}};
  if (options.results.replicates) {
    report["uncertainty_ms"] = uncertainty_ms;
  }
  std::cout << report.dump() << '\n';
  return Exit::success;
}

}  // namespace

Command bench_command() {
  return make_command({.name = "bench",
                       .summary = "Time a reconstruction, and print warm medians as JSON",
                       .example = "osem bench scan.h5 --tables tables.h5 --subsets 6 --repeats 3"},
                      declare_bench, run_bench);
}

}  // namespace osem
