#include "tools/batch/results_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "io/csv/csv.hpp"
#include "tools/support/log.hpp"

namespace osem {
namespace {

std::string heading() { return csv_line({"scan", "status", "image", "seconds", "error", "warnings"}); }

bool is_results_table(const FilePath& file) { return starts_with_line(file, heading()); }

/// It does not watch the inputs, since it is where a change in one is reported.
OutputFile claim_results(const FilePath& path, BatchInputs& inputs, const RunInputs& shared, bool force) {
  about_file(path, [&] { shared.check_spared_by(path); });
  const OutputFile file = claim_table(path, heading(), {}, true);
  inputs.check_spared_by(file, is_results_table);
  return file.replacing(force || is_results_table(path)).replacing();
}

std::string seconds_text(double seconds) { return fmt::format("{:.3f}", seconds); }

}  // namespace

std::string to_word(Status status) {
  constexpr std::array words{"not run", "done", "skipped", "failed"};
  return words.at(static_cast<std::size_t>(status));
}

std::vector<std::string> Outcome::to_words() const {
  std::vector<std::string> words{text(static_cast<int>(status)), image, seconds_text(seconds), printable(error)};
  std::ranges::transform(warnings, std::back_inserter(words), printable);
  return words;
}

Outcome Outcome::from_words(const std::vector<std::string>& words) {
  return {static_cast<Status>(std::stoi(words[0])),
          words[1],
          std::stod(words[2]),
          words[3],
          {words.begin() + 4, words.end()}};
}

ResultsTable::ResultsTable(const FilePath& file, std::vector<ListedScan> scans, BatchInputs& inputs,
                           const RunInputs& shared, bool force)
    : file_(claim_results(file, inputs, shared, force)), scans_(std::move(scans)), outcomes_(scans_.size()) {
  save();
}

void ResultsTable::set(Index scan, Outcome outcome) {
  const std::lock_guard lock(mutex_);
  outcomes_[scan] = std::move(outcome);
  // However long the table, saving it takes a small share of the time.
  constexpr double work_per_saving = 50;
  if (since_saved_.seconds() < std::max(1.0, work_per_saving * seconds_to_save_)) {
    return;
  }
  try {
    save();
  } catch (const std::runtime_error& error) {
    log::detail(error.what());
  }
}

void ResultsTable::save() {
  const std::lock_guard lock(mutex_);
  since_saved_ = {};
  std::string table = heading();
  for (std::size_t index = 0; index < scans_.size(); ++index) {
    const Outcome& outcome = outcomes_[index];
    std::string warnings;
    for (const std::string& warning : outcome.warnings) {
      warnings += text(warnings.empty() ? "" : " | ", warning);
    }
    table +=
        csv_line({scans_[index].file.string(), to_word(outcome.status), outcome.image,
                  outcome.status == Status::not_run ? "" : seconds_text(outcome.seconds), outcome.error, warnings});
  }
  file_.write(table);
  seconds_to_save_ = since_saved_.seconds();
}

Index ResultsTable::count(Status status) {
  const std::lock_guard lock(mutex_);
  return std::ranges::count(outcomes_, status, &Outcome::status);
}

}  // namespace osem
