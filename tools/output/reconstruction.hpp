// One reconstruction from its request to its files, for `recon`, Python and each scan of a batch.
#pragma once

#include "recon/run/run.hpp"
#include "tools/output/recon_output.hpp"

namespace osem {

/// What a reconstruction runs with.
struct Context {
  Engine& engine;
  Company company{};
  Advance advance{};
  /// Called once, on another thread, so that checksums are computed while the GPU starts.
  std::function<Attributes()> provenance = [] { return Attributes(); };
  /// Called when a time slot's files are written, unless its image was never in memory as a whole.
  std::function<void(Index time_slot, Result result)> on_result{};
};

struct SlotOutput {
  Index time_slot;
  ReconOutput files;
};

/// Their messages are logged.
std::vector<Measurement> open_beds(const Request& request);

/// One for each of the chosen time slots.
std::vector<SlotOutput> claim_outputs(const Request& request, const RunInputs& inputs, const Measurement& scan);

/// On the first rank, with the time slots to do.
void run_reconstruction(const Request& request, std::span<const Measurement> beds, std::span<const SlotOutput> outputs,
                        const Context& context);

/// For --verbose.
void log_device_use(const Engine& engine);

}  // namespace osem
