#include "io/files.hpp"
#include "tools/commands/commands.hpp"
#include "tools/flags/recon_options.hpp"
#include "tools/flags/shared_flags.hpp"
#include "tools/support/log.hpp"
#include "recon/model/scanner.hpp"
#include "tools/output/provenance.hpp"

namespace osem {
namespace {

struct TablesOptions {
  std::vector<GivenFlag> given;
  FilePath scan;
  FilePath output;
  bool force = false;
  bool identifiers = false;
  std::vector<Check> accepted;
  StackOptions stack;
  SystemOptions system;
};

void declare_tables(Flags& flags, TablesOptions& options) {
  flags.record_in(options.given);
  add_scan_argument(flags, options.scan);
  flags.add("-o,--output", "FILE.h5", options.output, parse_path, "Where to save the tables").unrecorded().required =
      true;
  add_force_flag(flags, options.force);
  add_identifiers_flag(flags, options.identifiers);
  add_accept_flag(flags, options.accepted);
  add_stack_flags(flags, options.stack);
  add_building_flags(flags, options.system);
}

Exit run_tables(const TablesOptions& options) {
  const log::Recording recording(log::Recording::Mode::copy);
  const RunInputs inputs(input_files(options.system, {options.scan}));
  const OutputFile output(options.output, Content::tables, {inputs, options.force, options.identifiers});
  const System system =
      build_system(options.system, open_measurement(options.scan, options.stack, {}, log::checks(options.accepted)));
  Attributes settings = merged(provenance("tables", options.given, inputs), system.settings);
  settings.emplace("scan", options.scan.string());
  write_tables(output, system.stored, with_warnings(settings, recording.warnings()));
  log::info("wrote ", output.path().string());
  return Exit::success;
}

}  // namespace

Command tables_command() {
  return make_command({.name = "tables",
                       .summary = "Build tables from a scan's geometry",
                       .example = "osem tables scan.h5 --psf 1.466,0.0163 -o built.h5"},
                      declare_tables, run_tables);
}

}  // namespace osem
