#include "tools/commands/recon.hpp"

#include <iostream>

#include "io/csv/region_table.hpp"
#include "tools/commands/commands.hpp"
#include "tools/output/provenance.hpp"
#include "tools/mpi/agreement.hpp"
#include "tools/output/reconstruction.hpp"

namespace osem {
namespace {

void declare_recon(Flags& flags, ReconOptions& options) {
  add_recon_output_flags(flags, options.output, true);
  add_recon_flags(flags, options, "The scan, or one for each bed position");
}

void run_on(const Ranks& ranks, const ReconOptions& options) {
  check_options(options);
  const RunInputs inputs = ranks.is_first() ? RunInputs(input_files(options)) : RunInputs();
  if (ranks.is_first()) {
    // The outputs' names depend on the scan's time slots, but a bad folder or ending is found first.
    const ReconOutput possible(options, {options, ""}, inputs, true);
  }
  const log::Recording recording(log::Recording::Mode::copy);
  Engine engine(options.job.running, ranks.place());
  TableCache tables;
  check_agreement(ranks, options.given, engine);
  const std::vector<Measurement> sources = open_beds(options);
  Context context{.engine = engine, .tables = tables, .ranks = ranks, .recording = &recording};
  if (!ranks.is_first()) {
    help_reconstruction(options, sources, context);
    return;
  }

  const std::vector<SlotOutput> outputs = claim_outputs(options, inputs, sources.front());
  context.provenance = [&] { return provenance("recon", options.given, inputs); };
  context.on_results = [&](Index slot, const Results& results) {
    if (results.regions) {
      log::status("");
      std::cout << (outputs.size() > 1 ? text("time slot ", slot + 1, "\n") : "") << region_text(*results.regions);
    }
  };
  ProgressBar progress;
  context.advance = progress.advance();
  run_reconstruction(options, sources, outputs, context);
  engine.log_peak_memory();
}

}  // namespace

Exit run_recon(const ReconOptions& options) {
  with_ranks(!options.job.running.no_mpi, [&](const Ranks& ranks) { run_on(ranks, options); });
  return Exit::success;
}

Command recon_command() {
  return make_command({.name = "recon",
                       .summary = "Reconstruct a scan by OS-EM",
                       .example = "osem recon scan.h5 --tables tables.h5 --subsets 6 -o image.h5 --preview image.png"},
                      declare_recon, run_recon);
}

}  // namespace osem
