#include "tools/output/reconstruction.hpp"

#include <cmath>
#include <future>

#include "data/support/stopwatch.hpp"
#include "io/output/partial_image.hpp"
#include "recon/model/beds.hpp"
#include "tools/output/provenance.hpp"

namespace osem {
namespace {

/// Keeps the pieces beside the output, so that a later run can take them up.
/// Returns nothing if they made the output, which is then whole.
std::optional<Result> solve_into_file(const Run& run, const SlotOutput& output, const OutputFile& file,
                                      const Attributes& provenance, const Advance& advance) {
  const Job& job = run.job();
  const std::string fingerprint = find_text(provenance, "fingerprint");
  if (fingerprint.empty()) {
    file.discard_unfinished();
  }
  const PatientGrid grid = job.grid.cut(job.kept);
  PartialImage partial(file, grid.shape,
                       text(fingerprint, " ", output.time_slot, " ", find_text(run.schedule().settings, "backend")));
  try {
    run.solve_pieces(output.time_slot, partial.earlier(), std::bind_front(&PartialImage::store, &partial), advance);
  } catch (const InputError&) {
    file.discard_unfinished();  // The input has to change, so none of it could be used again.
    throw;
  }
  if (output.files.needs_whole_image()) {
    return run.finish(output.time_slot, partial.read());
  }
  partial.publish({grid.placement(), job.calibration.units, job.calibration.exam},
                  with_record(run.settings(output.time_slot), provenance));
  log::info("wrote ", file.path().string());
  return std::nullopt;
}

}  // namespace

std::vector<Measurement> open_beds(const Request& request) {
  return open_beds(request.study, request.options, log::checks(request.options.accepted));
}

std::vector<SlotOutput> claim_outputs(const Request& request, const RunInputs& inputs, const Measurement& scan) {
  const Range slots = scan.time_slots();
  std::vector<SlotOutput> outputs;
  for (Index slot = slots.begin; slot < slots.end; ++slot) {
    outputs.push_back({slot, {request, {request, time_slot_suffix(scan, slot)}, inputs, request.output.force}});
  }
  return outputs;
}

void run_reconstruction(const Request& request, std::span<const Measurement> beds, std::span<const SlotOutput> outputs,
                        const Context& context) {
  const Stopwatch since_start;
  Stopwatch since_step;
  std::vector<Timing> timings;
  const auto note_time = [&](const char* step) {
    timings.push_back({step, std::exchange(since_step, {}).milliseconds()});
    log::detail(step, " after ", std::lround(since_start.milliseconds()), " ms");
  };

  const ReconOptions options = options_for_outputs(request);
  Job job = load_job(beds, options, &context.engine.tables());
  const std::shared_future provenance = std::async(std::launch::async, context.provenance);
  note_time("loaded");
  const Index iterations = job.algorithm.iterations;
  for (const SlotOutput& output : outputs) {
    output.files.check_iterations(iterations);
  }
  Company company = context.company;
  company.holds_image = outputs.front().files.needs_whole_image();
  company.tasks_at_once = options.running.tasks_at_once();
  const Run run(std::move(job), options.results, context.engine, company);
  note_time("planned");

  const Advance advance = part_of(context.advance, 1 / static_cast<double>(outputs.size()));
  for (const SlotOutput& output : outputs) {
    timings.resize(2);
    const auto save = [&](Index /*time_slot*/, Index iteration, const Result& so_far) {
      output.files.write_iteration(iteration, iterations, so_far.volume,
                                   with_record(so_far.settings, provenance.get()));
    };
    const std::optional<OutputFile>& file = output.files.image();
    std::optional<Result> result = run.is_in_pieces() && file
                                       ? solve_into_file(run, output, *file, provenance.get(), advance)
                                       : run.solve(output.time_slot, {.on_progress = advance, .on_iteration = save});
    note_time("reconstructed");
    if (result) {
      result->settings = with_record(std::move(result->settings), provenance.get());
      output.files.write(*result, timings);
    }
    if (result && context.on_result) {
      context.on_result(output.time_slot, std::move(*result));
    }
    note_time("finished");
  }
}

void log_device_use(const Engine& engine) {
  constexpr Index bytes_per_mb = 1'000'000;
  log::detail("solving held the back end for ", std::lround(engine.busy_ms()), " ms");
  if (engine.peak_device_bytes() > 0) {
    log::detail("peak device memory: ", divide_up(engine.peak_device_bytes(), bytes_per_mb), " MB");
  }
}

}  // namespace osem
