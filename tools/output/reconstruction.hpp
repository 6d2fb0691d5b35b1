// One reconstruction from its options to its files, for `recon` and for each scan of a batch.
#pragma once

#include "tools/support/log.hpp"
#include "tools/output/recon_output.hpp"
#include "tools/support/progress_bar.hpp"
#include "recon/run/engine.hpp"

namespace osem {

/// What a reconstruction runs with.
struct Context {
  Engine& engine;
  TableCache& tables;
  Ranks ranks{};      ///< Those that share it.
  bool alone = true;  ///< Or else other scans are in progress too, and it keeps to one lane.
  Advance advance = [](double /*share*/) {};
  /// Called once, on another thread, so that checksums are computed while the GPU starts.
  std::function<Attributes()> provenance = [] { return Attributes(); };
  /// Holds the warnings so far, which are saved with the image and in the report.
  const log::Recording* recording = nullptr;
  /// Called when a time slot's files are written, unless its image was never in memory as a whole.
  std::function<void(Index time_slot, Results results)> on_results{};
};

struct SlotOutput {
  Index time_slot;
  ReconOutput files;
};

/// One for each of the chosen time slots.
std::vector<SlotOutput> claim_outputs(const ReconOptions& options, const RunInputs& inputs, const Measurement& scan);

/// On the first rank, with the time slots to do.
void run_reconstruction(const ReconOptions& options, const std::vector<Measurement>& sources,
                        const std::vector<SlotOutput>& outputs, const Context& context);

/// On every other rank, meanwhile. The first must do all the time slots.
void help_reconstruction(const ReconOptions& options, const std::vector<Measurement>& sources, const Context& context);

}  // namespace osem
