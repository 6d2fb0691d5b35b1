#include "io/inputs.hpp"
#include "io/output/recorded_run.hpp"
#include "recon/run/simulate.hpp"
#include "tools/commands/commands.hpp"
#include "tools/flags/request.hpp"
#include "tools/output/provenance.hpp"

namespace osem {
namespace {

struct ProjectOptions : Request {
  FilePath image;
  std::optional<std::uint64_t> noise_seed;
};

void declare_project(Flags& flags, ProjectOptions& request) {
  flags.record_in(request.given);
  flags.add("image", "FILE", request.image, parse_path, "The image").required = true;
  flags.add("-o,--output", "FILE", request.output.image, parse_path, "Where to save the scan").unrecorded().required =
      true;
  add_force_flag(flags, request.output.force);
  add_identifiers_flag(flags, request.output.identifiers);
  add_accept_flag(flags, request.options.accepted);
  add_like_flag(flags, request.study, "Take this scan's geometry and /slice_normalization");
  flags.add("--noise", "SEED", request.noise_seed, parse_seed, "Draw Poisson counts with this seed");
  add_slices_flag(flags, request.options.slices);
  add_model_flags(flags, request);
  add_backend_flags(flags, request.options.running);
}

Exit run_project(const ProjectOptions& request) {
  const Checks checks = log::checks(request.options.accepted);
  const RunInputs inputs = RunInputs(input_files(request)).with({request.image});
  const OutputFile output(request.output.image.value_or(""), Content::scan,
                          {inputs, request.output.force, request.output.identifiers});
  Planner planner(request.options.running, log::announce);
  const Simulation scan = simulate(volume_file(request.image), read_image_header(request.image).spacing, request.study,
                                   request.options, request.noise_seed, planner, checks);
  write_scan(output, scan.view,
             with_record(scan.settings, provenance("project", request.given, inputs), checks.warnings()));
  log::info("wrote ", output.path().string());
  return Exit::success;
}

}  // namespace

Command project_command() {
  return make_command({.name = "project",
                       .summary = "Project an image into a scan",
                       .example = "osem project phantom.h5 --tables tables.h5 --noise 1 -o simulated.h5"},
                      declare_project, run_project);
}

}  // namespace osem
