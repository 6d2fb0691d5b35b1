#include "tools/output/reconstruction.hpp"

#include <cmath>
#include <future>

#include "tools/flags/values.hpp"
#include "tools/output/provenance.hpp"
#include "recon/run/demand.hpp"
#include "tools/solving/fits.hpp"
#include "recon/run/streaming.hpp"
#include "tools/solving/uncertainty.hpp"

namespace osem {
namespace {

Schedule schedule_bed(const Job& job, const ReconOptions& options, bool whole_image, const Context& context) {
  try {
    return context.engine.schedule(plan_request(job), demand_of(job, options, whole_image),
                                   context.alone ? context.engine.lanes() : 1, context.ranks.place().ranks);
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(text(job.source().file.string(), ": ", error.what()));
  }
}

void log_start(const Job& job, Index time_slots) {
  const TableShape& shape = job.tables.shape();
  log::info("reconstructing ", time_slots > 1 ? text(time_slots, " time slots of ") : "", shape.nx, " x ", shape.ny,
            " x ", job.slices.size(), " voxels from ", shape.views, " views of ", shape.bins,
            " bins; iterations: ", job.algorithm.iterations, ", subsets: ", job.subsets.count());
}

class Run {
 public:
  Run(const ReconOptions& options, const std::vector<Measurement>& sources, const Context& context)
      : options_(options),
        context_(context),
        examination_(options, sources, context.tables),
        provenance_(std::async(std::launch::async, context.provenance)) {
    note_time("loaded");
  }

  void write(const std::vector<SlotOutput>& outputs) {
    for (const SlotOutput& output : outputs) {
      output.files.check_iterations(iterations());
    }
    for (const Job& job : examination_.beds()) {
      schedules_.push_back(schedule_bed(job, options_, outputs.front().files.needs_whole_image(), context_));
      log_start(job, std::ssize(outputs));
    }
    note_time("planned");
    const Schedule& largest =
        *std::ranges::max_element(schedules_, {}, [](const Schedule& own) { return own.sizes.needed_bytes; });
    const std::shared_ptr<void> room = context_.engine.reserve(largest);
    const bool divisible = largest.demand.division == Division::pieces;
    const bool shared = context_.ranks.place().ranks > 1;
    if (shared && !divisible) {
      log::warning("these slices cannot be taken apart, so one rank does all the work: to use the others, give ",
                   "`osem batch` several scans");
    }
    const bool streams = divisible && (shared || largest.sizes.piece < largest.demand.slices);
    const Advance advance = part_of(context_.advance, 1 / static_cast<double>(outputs.size()));
    const std::size_t common_timings = timings_.size();
    for (const SlotOutput& output : outputs) {
      timings_.resize(common_timings);
      if (std::optional<Results> results = streams ? stream(output, advance) : solve_whole(output, advance)) {
        output.files.write(examination_, *results, warnings(), timings_);
        if (context_.on_results) {
          context_.on_results(output.time_slot, std::move(*results));
        }
      }
      note_time("finished");
    }
  }

 private:
  void note_time(const char* step) {
    timings_.push_back({step, since_step_.milliseconds()});
    since_step_ = {};
    log::detail(step, " after ", std::lround(since_start_.milliseconds()), " ms");
  }

  [[nodiscard]] Index iterations() const { return examination_.beds().front().algorithm.iterations; }

  [[nodiscard]] std::vector<std::string> warnings() const {
    return context_.recording != nullptr ? context_.recording->warnings() : std::vector<std::string>{};
  }

  [[nodiscard]] Attributes settings(Index time_slot) const {
    return with_warnings(
        merged(merged(examination_.settings(time_slot), schedules_.front().settings), provenance_.get()), warnings());
  }

  /// Nothing if the pieces made the output, which is then whole.
  std::optional<Results> stream(const SlotOutput& output, const Advance& advance) {
    const Stream work{examination_.beds().front(), schedules_.front(), output.time_slot};
    const ImageShape& shape = examination_.grid().shape;
    std::optional<Image> image;
    if (const std::optional<OutputFile>& saved = output.files.image()) {
      const OutputFile& file = *saved;
      const std::string fingerprint = find_text(provenance_.get(), "fingerprint");
      if (fingerprint.empty()) {
        file.discard_unfinished();
      }
      PartialImage partial(file, shape,
                           text(fingerprint, " ", output.time_slot, " ", to_word(context_.engine.backend())));
      try {
        lead_stream(context_.engine, context_.ranks, work, partial.earlier(),
                    std::bind_front(&PartialImage::store, &partial), advance);
      } catch (const InputError&) {
        file.discard_unfinished();  // The input has to change, so none of it could be used again.
        throw;
      }
      if (!output.files.needs_whole_image()) {
        partial.publish({examination_.grid().placement(), examination_.units(), examination_.exam()},
                        settings(output.time_slot));
        log::info("wrote ", file.path().string());
        return std::nullopt;
      }
      image = partial.read();
    } else {
      image.emplace(shape, Buffer<float>(shape.size()));
      const auto keep = [&](const StoredPiece& piece, std::span<const float> values) {
        std::ranges::copy(values, image->values(piece.slices).begin());
      };
      lead_stream(context_.engine, context_.ranks, work, {}, keep, advance);
    }
    note_time("reconstructed");
    examination_.filter(*image);
    return collect_results(examination_, std::move(*image), {}, settings(output.time_slot));
  }

  [[nodiscard]] Extras extras(const SlotOutput& output) const {
    Extras asked{.likelihoods = options_.output.report || log::shows(log::Level::detail)};
    if (options_.output.save_every) {
      asked.image_interval = *options_.output.save_every;
      asked.on_image = [this, &output](Index iteration, const Image& image) {
        output.files.write_iteration(iteration, iterations(), examination_.placed(examination_.finish({image})),
                                     settings(output.time_slot));
      };
    }
    return asked;
  }

  Results solve_whole(const SlotOutput& output, const Advance& advance) {
    const Index count = std::ssize(examination_.beds());
    const double one_solve = 1 / static_cast<double>(1 + options_.results.replicates.value_or(0));
    std::vector<SolvedBed> beds;
    std::vector<Image> images;
    std::vector<Fit> fits;
    for (Index bed = 0; bed < count; ++bed) {
      const Job& job = examination_.beds()[bed];
      Scan scan = load_scan(job, output.time_slot, job.slices);
      Solved solved = solve_piece(context_.engine, schedules_[bed], job, scan, job.slices, extras(output),
                                  part_of(advance, one_solve / static_cast<double>(count)));
      if (options_.output.report) {
        std::ranges::move(
            fit_peaks(context_.engine, schedules_[bed], job, output.time_slot, scan, solved, {bed, count}),
            std::back_inserter(fits));
      }
      solved.findings.log_likelihoods.clear();
      log_findings(job, solved.findings);
      beds.push_back({&schedules_[bed], std::move(scan), solved.iterations});
      images.push_back(std::move(solved.image));
    }
    Image image = examination_.finish(std::move(images));
    note_time("reconstructed");
    std::optional<Uncertainty> uncertainty;
    if (options_.results.replicates) {
      uncertainty = bootstrap(context_.engine, examination_, beds, output.time_slot, options_.results,
                              part_of(advance, 1 - one_solve));
      note_time("replicated");
    }
    Results results =
        collect_results(examination_, std::move(image), std::move(uncertainty), settings(output.time_slot));
    results.fits = std::move(fits);
    if (options_.job.algorithm.stop_change) {
      results.settings["iterations_run"] = std::ranges::max_element(beds, {}, &SolvedBed::iterations)->iterations;
    }
    return results;
  }

  const ReconOptions& options_;
  const Context& context_;
  Stopwatch since_start_;
  Stopwatch since_step_;
  std::vector<Timing> timings_;
  Examination examination_;
  std::shared_future<Attributes> provenance_;
  std::vector<Schedule> schedules_;
};

}  // namespace

std::vector<SlotOutput> claim_outputs(const ReconOptions& options, const RunInputs& inputs, const Measurement& scan) {
  const Range slots = scan.time_slots();
  std::vector<SlotOutput> outputs;
  for (Index slot = slots.begin; slot < slots.end; ++slot) {
    outputs.push_back({slot, {options, {options, time_slot_suffix(scan, slot)}, inputs, options.output.force}});
  }
  return outputs;
}

void run_reconstruction(const ReconOptions& options, const std::vector<Measurement>& sources,
                        const std::vector<SlotOutput>& outputs, const Context& context) {
  Run(options, sources, context).write(outputs);
}

void help_reconstruction(const ReconOptions& options, const std::vector<Measurement>& sources, const Context& context) {
  const Examination examination(options, sources, context.tables);
  const Job& job = examination.beds().front();
  if (demand_of(job, options, false).division != Division::pieces) {
    return;
  }
  const Schedule schedule = schedule_bed(job, options, false, context);
  const Range slots = job.source().time_slots();
  for (Index slot = slots.begin; slot < slots.end; ++slot) {
    follow_stream(context.engine, context.ranks, {job, schedule, slot});
  }
}

}  // namespace osem
