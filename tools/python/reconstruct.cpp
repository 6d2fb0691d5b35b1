// `osem recon`, with its results in memory.
#include "io/files.hpp"
#include "tools/output/provenance.hpp"
#include "tools/python/bindings.hpp"
#include "tools/python/call.hpp"
#include "tools/output/reconstruction.hpp"

namespace osem::python {
namespace {

Flags recon_flags(ReconOptions& options) {
  Flags flags;
  add_recon_output_flags(flags, options.output, false);
  add_recon_flags(flags, options, "");
  return flags;
}

RunInputs files_read(const ReconOptions& options, const Call& call) {
  std::vector<FilePath> files = input_files(options);
  std::erase_if(files, [&](const FilePath& name) { return call.inputs().holds(name); });
  return files;
}

/// An array has no checksum, so a run on one has no fingerprint, and is neither resumed nor taken as done.
Attributes provenance_of(const ReconOptions& options, const RunInputs& inputs, const Call& call) {
  Attributes attributes = provenance("recon", options.given, inputs);
  if (call.has_arrays()) {
    attributes.erase("fingerprint");
  }
  return attributes;
}

/// One for each time slot.
std::vector<Results> solve_slots(const ReconOptions& options, const Call& call, const log::Recording& recording) {
  check_options(options);
  Engine engine(options.job.running);
  TableCache tables;
  const RunInputs inputs = files_read(options, call);
  const std::vector<Measurement> sources = open_beds(options, call.inputs());
  const std::vector<SlotOutput> outputs = claim_outputs(options, inputs, sources.front());
  std::map<Index, Results> kept;
  const Context context{.engine = engine,
                        .tables = tables,
                        .advance = [&](double /*share*/) { call.stop_if_interrupted(); },
                        .provenance = [&] { return provenance_of(options, inputs, call); },
                        .recording = &recording,
                        .on_results = [&](Index slot, Results results) { kept.emplace(slot, std::move(results)); }};
  try {
    run_reconstruction(options, sources, outputs, context);
  } catch (...) {
    for (const SlotOutput& output : outputs) {
      if (const std::optional<OutputFile>& image = output.files.image(); image && call.has_arrays()) {
        image->discard_unfinished();
      }
    }
    throw;
  }
  inputs.check_unchanged();  // There may have been no output to see to that.
  std::vector<Results> all;
  for (const SlotOutput& output : outputs) {
    if (const auto found = kept.find(output.time_slot); found != kept.end()) {
      all.push_back(std::move(found->second));
    } else if (const std::optional<OutputFile>& image = output.files.image()) {  // It was written in pieces.
      all.push_back({read_volume(image->path()), read_summary(image->path()).attributes});
    }
  }
  return all;
}

nb::list reconstruct_call(nb::handle request) {
  Call call(request);
  ReconOptions options;
  call.set("recon", recon_flags(options));
  std::vector<Results> slots;
  call.run([&](const log::Recording& recording) { slots = solve_slots(options, call, recording); });
  nb::list volumes;
  for (Results& results : slots) {
    volumes.append(to_python(std::move(results)));
  }
  return volumes;
}

}  // namespace

void bind_reconstruct(nb::module_& module) {
  ReconOptions options;
  module.attr("recon_flags") = list_flags(recon_flags(options));
  module.def("reconstruct", reconstruct_call);
}

}  // namespace osem::python
