#include "io/files.hpp"
#include "recon/model/scanner.hpp"
#include "tools/commands/commands.hpp"
#include "tools/flags/request.hpp"
#include "tools/output/provenance.hpp"
#include "tools/support/log.hpp"

namespace osem {
namespace {

void declare_tables(Flags& flags, Request& request) {
  flags.record_in(request.given);
  add_scan_argument(flags, request.study);
  flags.add("-o,--output", "FILE.h5", request.output.image, parse_path, "Where to save the tables")
      .unrecorded()
      .required = true;
  add_force_flag(flags, request.output.force);
  add_identifiers_flag(flags, request.output.identifiers);
  add_accept_flag(flags, request.options.accepted);
  add_building_flags(flags, request);
}

Exit run_tables(const Request& request) {
  const Checks checks = log::checks(request.options.accepted);
  const RunInputs inputs(input_files(request));
  const OutputFile output(request.output.image.value_or(""), Content::tables,
                          {inputs, request.output.force, request.output.identifiers});
  const ScanInput& scan = request.study.beds.front();
  const Scanner scanner = build_scanner(open_measurement(scan, request.study, checks), request.options.grid);
  write_tables(output, scanner.stored,
               with_record(merged(scanner.settings, {{"scan", scan.name}}), provenance("tables", request.given, inputs),
                           checks.warnings()));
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
