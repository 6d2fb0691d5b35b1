#include <algorithm>
#include <array>
#include <iostream>
#include <nlohmann/json.hpp>

#include "tools/commands/commands.hpp"
#include "tools/flags/shared_flags.hpp"
#include "tools/support/log.hpp"
#include "tools/output/provenance.hpp"
#include "tools/output/recon_output.hpp"
#include "recon/run/demand.hpp"
#include "tools/solving/uncertainty.hpp"
#include "data/support/stopwatch.hpp"

namespace osem {
namespace {

constexpr Index usual_repeats = 5;

struct BenchOptions {
  ReconOptions recon;
  Index repeats = usual_repeats;
};

void declare_bench(Flags& flags, BenchOptions& options) {
  flags.add("--repeats", "N", options.repeats, parse_repeats, "Runs behind each median, after a warm-up (default: 5)")
      .unrecorded();
  add_image_output_flags(flags, options.recon.output, false);
  add_identifiers_flag(flags, options.recon.output.identifiers);
  add_recon_flags(flags, options.recon, "The scan");
}

template <class Measure>
double median_of(Index repeats, Measure measure) {
  std::vector<double> samples(repeats);
  std::ranges::generate(samples, measure);
  std::ranges::sort(samples);
  return (samples[(repeats - 1) / 2] + samples[repeats / 2]) / 2;
}

double time_planning(const BenchOptions& options, const Job& job) {
  Planner planner(options.recon.job.running, make_projector, false);
  const auto plan = [&] { return planner.plan(job.tables, job.subsets, job.slices.size(), job.algorithm.iterations); };
  std::unique_ptr<Projector> projector = plan();
  return median_of(options.repeats, [&] {
    projector.reset();
    const Stopwatch stopwatch;
    projector = plan();
    return stopwatch.milliseconds();
  });
}

Exit run_bench(const BenchOptions& bench) {
  const ReconOptions& options = bench.recon;
  check_options(options);
  if (options.scans.size() > 1) {
    throw InputError(text(options.scans.size()), " scans are given, but bench times one");
  }
  const log::Recording recording(log::Recording::Mode::copy);
  const RunInputs inputs(input_files(options));
  const ReconOutput output(options, {options, ""}, inputs, options.output.force);
  Engine engine(options.job.running);
  TableCache tables;
  const Examination examination(options, open_beds(options), tables);
  const Job& job = examination.beds().front();
  const Index time_slot = job.source().time_slots().begin;
  const double plan_ms = time_planning(bench, job);
  Demand demand = demand_of(job, options, true);
  demand.division = std::max(demand.division, Division::batches);
  const Schedule schedule = engine.schedule(plan_request(job), demand, 1, 1);
  std::array beds{SolvedBed{&schedule, load_scan(job, time_slot, job.slices)}};

  const PieceOptions piece(job, job.slices);
  std::optional<Reconstruction> result;
  const auto solve = [&](bool time_solve) {
    const Stopwatch stopwatch;
    engine.solve(schedule, [&](const Solver& solver) {
      OsemOptions algorithm = piece.get();
      algorithm.batch_slices = solver.batch_slices;
      algorithm.time_solve = time_solve;
      result = solver.reconstructor.run(beds.front().scan, algorithm);
    });
    return time_solve ? result->solve_ms : stopwatch.milliseconds();
  };
  solve(false);
  const double solve_ms = median_of(bench.repeats, [&] { return solve(true); });
  const double scan_ms = median_of(bench.repeats, [&] { return solve(false); });
  beds.front().iterations = result->iterations;
  std::optional<Uncertainty> uncertainty;
  const double uncertainty_ms = !options.results.replicates ? 0 : median_of(bench.repeats, [&] {
    const Stopwatch stopwatch;
    uncertainty = bootstrap(engine, examination, beds, time_slot, options.results, [](double /*share*/) {});
    return stopwatch.milliseconds();
  });
  if (options.output.image || options.output.preview) {
    const Attributes settings =
        with_warnings(merged(schedule.settings, provenance("recon", options.given, inputs)), recording.warnings());
    output.write(examination,
                 collect_results(examination, examination.finish({result->image}), std::move(uncertainty),
                                 merged(examination.settings(time_slot), settings)),
                 {}, {});
  }

  constexpr double bytes_per_mb = 1e6;
  const TableShape& shape = job.tables.shape();
  nlohmann::ordered_json report{{"backend", to_word(engine.backend())},
                                {"description", find_text(schedule.settings, "backend_description")},
                                {"plan_ms", plan_ms},
                                {"solve_ms", solve_ms},
                                {"scan_ms", scan_ms},
                                {"peak_device_mb", static_cast<double>(engine.peak_device_bytes()) / bytes_per_mb},
                                {"iterations", result->iterations},
                                {"subsets", job.subsets.count()},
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
