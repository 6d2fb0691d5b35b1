#include "tools/batch/batch_scan.hpp"

#include "data/support/stopwatch.hpp"
#include "io/inputs.hpp"
#include "projector/device_lost.hpp"
#include "tools/batch/earlier_files.hpp"
#include "tools/output/provenance.hpp"
#include "tools/support/failure.hpp"

namespace osem {

Request request_for(const BatchOptions& options, const ListedScan& scan) {
  Request own = options.recon;
  own.study.beds = {scan_file(scan.file)};
  own.options.running.is_alone = false;
  std::ranges::find(own.given, "scan", &GivenFlag::name)->words = {scan.file.string()};
  const auto named = [&](const std::string& ending) { return options.folder / (scan.stem + ending); };
  own.output.image = named(options.ending);
  own.output.preview = options.previews ? std::optional(named(".png")) : std::nullopt;
  own.output.report = options.reports ? std::optional(named(".html")) : std::nullopt;
  return own;
}

BatchScans::BatchScans(const BatchOptions& options, const std::vector<ListedScan>& all, BatchInputs& inputs,
                       RunInputs shared, Engine& engine)
    : options_(options), inputs_(&inputs), shared_(std::move(shared)), engine_(&engine) {
  // Each scan copies the options, which must not take longer in a larger batch.
  options_.recon.study.beds.clear();
  std::ranges::find(options_.recon.given, "scan", &GivenFlag::name)->words.clear();
  for (const ListedScan& scan : all) {
    by_stem_[scan.stem] = scan.file;
  }
}

void BatchScans::check_names(const OutputNames& names, const ListedScan& scan, bool is_time_slot) const {
  for (const std::optional<FilePath>& own : {is_time_slot ? names.image : std::nullopt, names.deviation}) {
    const FilePath file = own.value_or("");
    const std::string name = file.filename().string();
    if (const auto other = by_stem_.find(name.substr(0, name.size() - options_.ending.size()));
        own && other != by_stem_.end()) {
      throw InputError(file.string(), ": would be written for both ", scan.file.string(), " and ",
                       other->second.string(), ": rename one");
    }
  }
}

void BatchScans::reconstruct(const ListedScan& scan, const Advance& advance, Outcome& outcome) {
  const Request options = request_for(options_, scan);
  const RunInputs inputs = RunInputs{scan.file}.with(shared_);
  const std::vector<Measurement> sources = open_beds(options);
  const Attributes made_from = provenance("recon", options.given, inputs, checksums_);
  inputs.check_unchanged();  // The shared files were read, and their checksums taken, for an earlier scan.
  const Range slots = sources.front().time_slots();
  std::vector<SlotOutput> outputs;
  for (Index slot = slots.begin; slot < slots.end; ++slot) {
    const OutputNames names(options, time_slot_suffix(sources.front(), slot));
    check_names(names, scan, slots.size() > 1);
    const FilePath image = names.all().front();
    outcome.image += text(outcome.image.empty() ? "" : " | ", image.string());
    // Claiming the files also clears away what a killed run left beside them.
    ReconOutput output(options, names, inputs, true);
    for (OutputFile* file : output.files()) {
      inputs_->check_spared_by(*file, is_own_output);
      *file = file->replacing(options.output.force || exists(file->path()));
    }
    const EarlierFiles earlier = options.output.force
                                     ? EarlierFiles{}
                                     : judge_earlier_files(names, find_text(made_from, "fingerprint"), options.output);
    if (earlier.are_finished) {
      std::ranges::copy(earlier.warnings, std::back_inserter(outcome.warnings));
    } else {
      outputs.push_back({slot, std::move(output)});
    }
  }
  if (!outputs.empty()) {
    run_reconstruction(options, sources, outputs,
                       {*engine_, {.is_alone = false}, advance, [&] { return Attributes(made_from); }});
  }
  outcome.status = outputs.empty() ? Status::skipped : Status::done;
}

Outcome BatchScans::run(const ListedScan& scan, const Advance& advance) {
  const Stopwatch stopwatch;
  const log::Recording recording;
  Outcome outcome;
  try {
    reconstruct(scan, advance, outcome);
  } catch (const DeviceLost&) {
    throw;
  } catch (const std::exception& error) {
    outcome = {.status = Status::failed, .error = describe_failure(error).message};
  }
  if (outcome.status != Status::skipped) {
    outcome.warnings = recording.warnings();
  }
  for (const log::Message& message : recording.messages()) {
    if (message.level < Level::warning) {
      log::announce(Level::detail, text(scan.stem, ": ", message.words));
    }
  }
  outcome.seconds = stopwatch.seconds();
  return outcome;
}

}  // namespace osem
