#include <iostream>
#include <set>

#include "data/support/stopwatch.hpp"
#include "io/files.hpp"
#include "projector/device_lost.hpp"
#include "recon/run/sharing.hpp"
#include "tools/batch/batch_scan.hpp"
#include "tools/commands/commands.hpp"
#include "tools/flags/request.hpp"
#include "tools/mpi/agreement.hpp"
#include "tools/mpi/launch.hpp"
#include "tools/support/progress_bar.hpp"
#include "tools/support/signals.hpp"

namespace osem {
namespace {

std::string parse_ending(const Value& value) {
  const std::string word = value.word();
  std::string ending = text(word.starts_with('.') ? "" : ".", word);
  try {
    check_output_format("image" + ending);
  } catch (const InputError&) {
    throw InputError("give h5, nii, nii.gz, hv, h33, npy or, if this build has DICOM, dcm");
  }
  return ending;
}

void declare_batch(Flags& flags, BatchOptions& options) {
  flags.add("--output-dir", "DIR", options.folder, parse_path, "Where each scan's image goes, named by its stem")
      .unrecorded()
      .required = true;
  flags.add("--format", "ENDING", options.ending, parse_ending, "h5 (default), nii, nii.gz, hv, h33 or dcm")
      .unrecorded();
  flags.add_switch("--previews", options.previews, "Draw each image, as STEM.png").unrecorded();
  flags.add_switch("--reports", options.reports, "Write each one's report, as STEM.html").unrecorded();
  add_identifiers_flags(flags, options.recon.output);
  flags.add("--results", "FILE.csv", options.results, parse_path, "Default: DIR/results.csv").unrecorded();
  flags.add("--shard", "I/N", options.shard, parse_shard, "Only every Nth scan, from the Ith, counted from 0")
      .unrecorded();
  add_force_flag(flags, options.recon.output.force);
  add_recon_flags(flags, options.recon, "Scans, folders of scans, or .txt and .csv lists of them");
}

/// The files, folders and lists as they were given.
std::vector<FilePath> sources_of(const BatchOptions& options) {
  std::vector<FilePath> sources;
  std::ranges::transform(options.recon.study.beds, std::back_inserter(sources), &ScanInput::name);
  return sources;
}

FilePath results_path(const BatchOptions& options) {
  const std::string shard = options.shard ? text("_", options.shard->index, "_of_", options.shard->count) : "";
  return options.results.value_or(options.folder / text("results", shard, ".csv"));
}

/// The first rank's list is every rank's, since a folder may be changing.
ScanList find_scans(const BatchOptions& options, const Ranks& ranks, const RunInputs& shared) {
  std::vector<std::string> words;
  std::vector<std::string> folders;
  if (ranks.is_first()) {
    std::vector<FilePath> others = shared.files();
    others.push_back(options.folder);
    const ScanList found = list_scans(sources_of(options), others, options.folder);
    for (const ListedScan& scan : found.scans) {
      words.insert(words.end(), {scan.file.string(), scan.stem});
    }
    folders.assign(found.folders.begin(), found.folders.end());
  }
  words = ranks.broadcast(words);
  folders = ranks.broadcast(folders);
  ScanList list{.folders{folders.begin(), folders.end()}};
  for (std::size_t index = 0; index < words.size(); index += 2) {
    list.scans.push_back({words[index], words[index + 1]});
  }
  return list;
}

std::vector<ListedScan> own_shard(const std::vector<ListedScan>& all, const Shard& shard) {
  std::vector<ListedScan> scans;
  for (Index index = shard.index; index < std::ssize(all); index += shard.count) {
    scans.push_back(all[index]);
  }
  return scans;
}

/// A file that every scan needs is reported once, and before any work.
RunInputs shared_inputs(const BatchOptions& options) {
  Request without_scans = options.recon;
  without_scans.study.beds.clear();
  const std::vector<FilePath> files = input_files(without_scans);
  for (const FilePath& file : files) {
    if (std::error_code error; !exists(file, error)) {
      throw InputError(file.string(), ": does not exist: check its name");
    }
  }
  return files;
}

/// Says what became of each scan. A warning that is about no scan in particular is said once.
class Commentary {
 public:
  explicit Commentary(Index scans) : scans_(scans) {}

  void add(const ListedScan& scan, const Outcome& outcome, double seconds_left) {
    const std::string name = scan.file.string();
    const auto named = [&](const std::string& words) {
      return words.starts_with(name) ? words : text(name, ": ", words);
    };
    for (const std::string& warning : outcome.warnings) {
      if (outcome.status != Status::skipped && (warning.starts_with(name) || said_.insert(warning).second)) {
        log::warning(named(warning));
      }
    }
    const std::string count = text("[", ++finished_, "/", scans_, "] ");
    if (outcome.status == Status::failed) {
      log::write(Level::error, count + "failed: " + named(outcome.error));
    } else {
      log::info(
          count, to_word(outcome.status), ": ", name,
          outcome.status == Status::done && finished_ < scans_ ? text(", ", clock_text(seconds_left), " left") : "");
    }
  }

 private:
  Index scans_;
  Index finished_ = 0;
  std::set<std::string> said_;
};

std::string summary(ResultsTable& table, double seconds) {
  const Index not_run = table.count(Status::not_run);
  return text(table.count(Status::done), " done, ", table.count(Status::skipped), " skipped, ",
              table.count(Status::failed), " failed", not_run > 0 ? text(", ", not_run, " not run") : "", " in ",
              clock_text(seconds), "; see ", printable(table.path().string()));
}

Exit run_on(const Ranks& ranks, const BatchOptions& options) {
  const Stopwatch stopwatch;
  check_request(request_for(options, {"scan", "scan"}));
  const RunInputs shared = shared_inputs(options);
  Engine engine(options.recon.options.running, log::announce, ranks.place());
  check_agreement(ranks, options.recon.given, engine);
  const ScanList all = find_scans(options, ranks, shared);
  BatchInputs inputs(all, sources_of(options));
  const std::vector<ListedScan> scans = own_shard(all.scans, options.shard.value_or(Shard{}));
  const Index workers = engine.scan_workers();
  const SpareBuffers spares(engine.spare_bytes());

  std::optional<ResultsTable> table;
  std::optional<BeforeDying> last_words;
  if (ranks.is_first()) {
    if (std::error_code error; !create_directories(options.folder, error) && error) {
      throw InputError(options.folder.string(), ": cannot be created: ", error.message(), "; choose another place");
    }
    if (options.results) {
      const OutputFile writable(options.folder / text("trial-", options.shard.value_or(Shard{}).index), {}, true);
    }
    table.emplace(results_path(options), scans, inputs, shared, options.recon.output.force);
    last_words.emplace([&] {
      table->save();
      log::announce(Level::error, "interrupted: " + summary(*table, stopwatch.seconds()));
    });
  }
  std::ignore = ranks.broadcast({"ready"});

  BatchScans batch(options, all.scans, inputs, shared, engine);
  ProgressBar progress;
  Commentary commentary(std::ssize(scans));
  const double share_of_one = 1 / static_cast<double>(std::max<std::size_t>(1, scans.size()));
  std::vector<std::atomic<double>> shown(scans.size());
  std::atomic<bool> is_lost = false;
  const auto work = [&](Index item) {
    const auto advance = [&, item, whole = progress.advance()](double share) {
      shown[item] += share;
      whole(share * share_of_one);
    };
    try {
      return Parcel{.words = batch.run(scans[item], advance).to_words()};
    } catch (const DeviceLost& error) {
      // The others that were in progress fail of the same fault, and count as not run.
      if (table && !is_lost.exchange(true)) {
        table->set(item, {.status = Status::failed, .error = error.what()});
      }
      throw;
    }
  };
  const auto collect = [&](const Parcel& parcel) {
    const Outcome outcome = Outcome::from_words(parcel.words);
    const double rest = (1 - shown[parcel.item]) * share_of_one;
    outcome.status == Status::done ? progress.advance()(rest) : progress.skip(rest);
    table->set(parcel.item, outcome);
    commentary.add(scans[parcel.item], outcome, progress.seconds_left());
  };
  try {
    share(ranks, {std::ssize(scans), workers, work, collect});
  } catch (const DeviceLost&) {
    if (table) {
      log::announce(Level::error, "stopped: " + summary(*table, stopwatch.seconds()));
      table->save();
    }
    throw;
  }
  if (!table) {
    return Exit::success;
  }
  log::status("");
  log::detail("plans made: ", engine.plans_made());
  log_device_use(engine);
  std::cout << summary(*table, stopwatch.seconds()) << std::endl;
  table->save();
  return table->count(Status::failed) > 0 ? Exit::failure : Exit::success;
}

Exit run_batch(const BatchOptions& options) {
  Exit status = Exit::success;
  with_ranks(!options.recon.no_mpi, [&](const Ranks& ranks) { status = run_on(ranks, options); });
  return status;
}

}  // namespace

Command batch_command() {
  return make_command({.name = "batch",
                       .summary = "Reconstruct many scans, skipping those that are finished",
                       .example = "osem batch scan.h5 --tables tables.h5 --subsets 6 --output-dir images"},
                      declare_batch, run_batch);
}

}  // namespace osem
