// `osem recon`, with its results in memory.
#include "io/files.hpp"
#include "tools/output/provenance.hpp"
#include "tools/output/reconstruction.hpp"
#include "tools/python/bindings.hpp"
#include "tools/python/call.hpp"

namespace osem::python {
namespace {

Flags recon_flags(Request& request) {
  Flags flags;
  add_recon_output_flags(flags, request, false);
  add_recon_flags(flags, request, "");
  return flags;
}

/// One for each time slot.
std::vector<Result> solve_slots(const Request& request, const Call& call) {
  check_request(request);
  Engine engine(request.options.running, log::write);
  const RunInputs inputs = input_files(request);
  const std::vector<Measurement> beds = open_beds(request);
  const std::vector<SlotOutput> outputs = claim_outputs(request, inputs, beds.front());
  const auto record = [&] {
    Attributes attributes = provenance("recon", request.given, inputs);
    if (call.has_arrays()) {
      attributes.erase("fingerprint");  // An array has no checksum, so this run is neither resumed nor taken as done.
    }
    return attributes;
  };
  std::map<Index, Result> kept;
  try {
    run_reconstruction(request, beds, outputs,
                       {.engine = engine,
                        .advance = [&](double /*share*/) { call.stop_if_interrupted(); },
                        .provenance = record,
                        .on_result = [&](Index slot, Result result) { kept.emplace(slot, std::move(result)); }});
  } catch (...) {
    for (const SlotOutput& output : outputs) {
      if (const std::optional<OutputFile>& image = output.files.image(); image && call.has_arrays()) {
        image->discard_unfinished();
      }
    }
    throw;
  }
  inputs.check_unchanged();  // There may have been no output to see to that.
  std::vector<Result> all;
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
  Request options;
  call.set("recon", recon_flags(options));
  std::vector<Result> slots;
  call.run([&] { slots = solve_slots(options, call); });
  nb::list volumes;
  for (Result& results : slots) {
    volumes.append(to_python(std::move(results)));
  }
  return volumes;
}

}  // namespace

void bind_reconstruct(nb::module_& module) {
  Request options;
  module.attr("recon_flags") = list_flags(recon_flags(options));
  module.def("reconstruct", reconstruct_call);
}

}  // namespace osem::python
