// What became of each scan of a batch, kept in a CSV file that is whole at every moment.
#pragma once

#include <mutex>

#include "data/support/stopwatch.hpp"
#include "tools/batch/batch_inputs.hpp"

namespace osem {

enum class Status { not_run, done, skipped, failed };

std::string to_word(Status status);

struct Outcome {
  Status status = Status::not_run;
  std::string image{};
  double seconds = 0;
  std::string error{};
  std::vector<std::string> warnings{};

  /// To send to another rank, and back.
  [[nodiscard]] std::vector<std::string> to_words() const;
  static Outcome from_words(const std::vector<std::string>& words);
};

/// Any thread may call it.
class ResultsTable {
 public:
  /// Writes the file, with every scan as not run. It replaces an earlier table, another .csv file only with `force`,
  /// and never an input: neither one of the batch's, nor one that all its scans share.
  ResultsTable(const FilePath& file, std::vector<ListedScan> scans, BatchInputs& inputs, const RunInputs& shared,
               bool force);

  /// Saves the table now and then. If that fails, as on a full disk, it is tried again later.
  void set(Index scan, Outcome outcome);
  void save();

  [[nodiscard]] const FilePath& path() const { return file_.path(); }
  [[nodiscard]] Index count(Status status);

 private:
  OutputFile file_;
  std::vector<ListedScan> scans_;
  std::vector<Outcome> outcomes_;
  std::recursive_mutex mutex_;
  Stopwatch since_saved_;
  double seconds_to_save_ = 0;
};

}  // namespace osem
