#include "io/files.hpp"
#include "projector/projection.hpp"
#include "tools/commands/commands.hpp"
#include "tools/flags/recon_options.hpp"
#include "tools/flags/shared_flags.hpp"
#include "tools/support/log.hpp"
#include "recon/model/corrections.hpp"
#include "recon/model/scanner.hpp"
#include "tools/output/image_output.hpp"
#include "tools/output/provenance.hpp"
#include "recon/run/planner.hpp"

namespace osem {
namespace {

struct BackprojectOptions {
  std::vector<GivenFlag> given;
  FilePath scan;
  std::optional<Range> slices;
  ImageOutputOptions output;
  bool identifiers = false;
  std::vector<Check> accepted;
  StackOptions stack;
  SystemOptions system;
  std::optional<RowChoice> active_rows;
  BackendOptions running;
};

void declare_backproject(Flags& flags, BackprojectOptions& options) {
  flags.record_in(options.given);
  add_scan_argument(flags, options.scan);
  add_image_output_flags(flags, options.output, true);
  add_identifiers_flag(flags, options.identifiers);
  add_accept_flag(flags, options.accepted);
  add_slices_flag(flags, options.slices);
  add_stack_flags(flags, options.stack);
  add_system_flags(flags, options.system);
  add_rows_flag(flags, options.active_rows);
  add_backend_flags(flags, options.running);
}

Exit run_backproject(const BackprojectOptions& options) {
  const log::Recording recording(log::Recording::Mode::copy);
  Planner planner(options.running);
  const RunInputs inputs(input_files(options.system, {options.scan}));
  const Measurement source = open_measurement(options.scan, options.stack, {}, log::checks(options.accepted));
  const auto outputs = time_slot_outputs(options.output, {inputs, options.output.force, options.identifiers}, source);
  const Index window = source.window();
  const Range kept = about_file(options.scan, [&] { return select_slices(options.slices, source.all_rows().end); });
  const System system = load_system(options.system, source);
  const Range slices = slices_to_compute(system, kept);
  const Corrections corrections = projection_corrections(options.system, options.active_rows, source, system, slices);
  const auto projector = planner.plan_all_views(system.stored.tables, slices.size());
  Attributes settings = merged(merged(system.settings, corrections.settings), planner.settings(*projector));
  settings.insert({{"slices", to_word(kept)}, {"algorithm", "backproject"}});
  settings.merge(provenance("backproject", options.given, inputs));

  const Range slots = source.time_slots();
  for (Index slot = slots.begin; slot < slots.end; ++slot) {
    // Negative values are kept: this is the transpose of `project`, and residuals are a fair input to it.
    ScanArrays arrays = source.read(slices, {window, slot});
    corrections.apply(arrays);
    Image image = about_file(options.scan, [&] {
      return back_project(*projector, arrays.counts, arrays.slice_normalization, arrays.attenuation.get());
    });
    outputs[slot - slots.begin].write(cut(std::move(image), within(kept, slices)), system.grid.cut(kept), Units::counts,
                                      source.acquisition().exam,
                                      with_warnings(merged(source.settings(slot), settings), recording.warnings()));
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
