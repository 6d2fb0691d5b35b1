#include "tools/commands/recon.hpp"

#include <cmath>
#include <iostream>

#include "data/support/stopwatch.hpp"
#include "io/csv/region_table.hpp"
#include "recon/run/demand.hpp"
#include "tools/commands/commands.hpp"
#include "tools/mpi/agreement.hpp"
#include "tools/mpi/launch.hpp"
#include "tools/output/provenance.hpp"
#include "tools/output/reconstruction.hpp"
#include "tools/support/progress_bar.hpp"

namespace osem {
namespace {

void declare_recon(Flags& flags, Request& request) {
  add_recon_output_flags(flags, request, true);
  add_recon_flags(flags, request, "The scan, or one for each bed position");
}

void run_on(const Ranks& ranks, const Request& request) {
  const Stopwatch stopwatch;
  check_request(request);
  const RunInputs inputs = ranks.is_first() ? RunInputs(input_files(request)) : RunInputs();
  if (ranks.is_first()) {
    // The outputs' names depend on the scan's time slots, but a bad folder or ending is found first.
    const ReconOutput possible(request, {request, ""}, inputs, true);
  }
  Engine engine(request.options.running, log::announce, ranks.place());
  check_agreement(ranks, request.given, engine);
  const SpareBuffers spares(engine.spare_bytes());
  const std::vector<Measurement> beds = open_beds(request);
  log::detail("opening the scans took ", std::lround(stopwatch.milliseconds()), " ms");
  if (!ranks.is_first()) {
    const ReconOptions options = options_for_outputs(request);
    Job job = load_job(beds, options, &engine.tables());
    if (const Company company{.ranks = ranks, .holds_image = false};
        demand_of(job, options.results, company).division == Division::pieces) {
      Run(std::move(job), options.results, engine, company).help();
    }
    return;
  }

  const std::vector<SlotOutput> outputs = claim_outputs(request, inputs, beds.front());
  const auto print_regions = [&](Index slot, const Result& result) {
    if (result.regions) {
      log::status("");
      std::cout << (outputs.size() > 1 ? text("time slot ", slot + 1, "\n") : "") << region_text(*result.regions);
    }
  };
  ProgressBar progress;
  run_reconstruction(
      request, beds, outputs,
      {engine, {ranks}, progress.advance(), [&] { return provenance("recon", request.given, inputs); }, print_regions});
  log_device_use(engine);
}

}  // namespace

Exit run_recon(const Request& request) {
  with_ranks(!request.no_mpi, [&](const Ranks& ranks) { run_on(ranks, request); });
  return Exit::success;
}

Command recon_command() {
  return make_command({.name = "recon",
                       .summary = "Reconstruct a scan by OS-EM",
                       .example = "osem recon scan.h5 --tables tables.h5 --subsets 6 -o image.h5 --preview image.png"},
                      declare_recon, run_recon);
}

}  // namespace osem
