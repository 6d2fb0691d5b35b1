#include "projector/projection.hpp"
#include "recon/model/corrections.hpp"
#include "recon/model/scanner.hpp"
#include "recon/run/planner.hpp"
#include "tools/commands/commands.hpp"
#include "tools/flags/request.hpp"
#include "tools/output/image_output.hpp"
#include "tools/output/provenance.hpp"
#include "tools/support/log.hpp"

namespace osem {
namespace {

void declare_backproject(Flags& flags, Request& request) {
  flags.record_in(request.given);
  add_scan_argument(flags, request.study);
  add_image_output_flags(flags, request.output, true);
  add_identifiers_flag(flags, request.output.identifiers);
  add_accept_flag(flags, request.options.accepted);
  add_slices_flag(flags, request.options.slices);
  add_model_flags(flags, request);
  add_backend_flags(flags, request.options.running);
}

Exit run_backproject(const Request& request) {
  const Checks checks = log::checks(request.options.accepted);
  const ReconOptions& options = request.options;
  Planner planner(options.running, log::announce);
  const RunInputs inputs(input_files(request));
  const Measurement source = open_measurement(request.study.beds.front(), request.study, checks);
  const auto outputs =
      time_slot_outputs(request.output, {inputs, request.output.force, request.output.identifiers}, source);
  const Index window = source.window();
  const Range kept = about_file(source.file, [&] { return select_slices(options.slices, source.all_rows().end); });
  const Scanner scanner = load_scanner(source, options.grid);
  const Range slices = slices_to_compute(scanner, kept, source.checks);
  const Corrections corrections = projection_corrections(source, scanner, slices);
  const auto projector = planner.plan_all_views(scanner.stored.tables, slices.size());

  Attributes settings = merged(merged(scanner.settings, corrections.settings), planner.settings(*projector));
  settings.insert({{"slices", to_word(kept)}, {"algorithm", "backproject"}});
  settings.merge(provenance("backproject", request.given, inputs));
  const Range slots = source.time_slots();
  for (Index slot = slots.begin; slot < slots.end; ++slot) {
    // Negative values are kept: this is the transpose of `project`, and residuals are a fair input to it.
    ScanArrays arrays = source.read(slices, {window, slot});
    corrections.apply(arrays);
    Image image = about_file(source.file, [&] {
      return back_project(*projector, arrays.counts, arrays.slice_normalization, arrays.attenuation.get());
    });
    outputs[slot - slots.begin].write(cut(std::move(image), within(kept, slices)), scanner.grid.cut(kept),
                                      Units::counts, source.acquisition().exam,
                                      with_record(source.settings(slot), settings, checks.warnings()));
  }
  return Exit::success;
}

}  // namespace

Command backproject_command() {
  return make_command({.name = "backproject",
                       .summary = "Apply the transpose of `project` to a scan",
                       .example = "osem backproject scan.h5 --tables tables.h5 -o back.h5"},
                      declare_backproject, run_backproject);
}

}  // namespace osem
