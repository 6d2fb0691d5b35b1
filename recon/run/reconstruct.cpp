#include "recon/run/reconstruct.hpp"

#include "data/support/parallel.hpp"
#include "recon/model/beds.hpp"
#include "recon/run/run.hpp"

namespace osem {

std::vector<Result> reconstruct(const Study& study, const ReconOptions& options, const Callbacks& callbacks) {
  const ThreadLimit threads(0);  // The engine sets the count, and this sets it back.
  Engine engine(options.running, callbacks.on_message);
  const std::vector<Measurement> beds = open_beds(study, options, Checks(options.accepted, callbacks.on_message));
  const Run run(load_job(beds, options, &engine.tables()), options.results, engine);
  const Range slots = beds.front().time_slots();
  Callbacks each = callbacks;
  each.on_progress = part_of(callbacks.on_progress, 1 / static_cast<double>(slots.size()));
  std::vector<Result> results;
  for (Index slot = slots.begin; slot < slots.end; ++slot) {
    results.push_back(run.solve(slot, each));
  }
  return results;
}

}  // namespace osem
