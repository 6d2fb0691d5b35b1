// What an output's attributes say of the run that made it.
#pragma once

#include <vector>

#include "data/attributes.hpp"
#include "data/support/file_error.hpp"

namespace osem {

struct RecordedInput {
  FilePath file;
  std::string checksum;

  /// Whether a stand-in such as "[file 1]" has the place of its path.
  [[nodiscard]] bool is_withheld() const { return !file.is_absolute(); }
};

struct RecordedRun {
  std::string command;
  std::string config;
  std::vector<RecordedInput> inputs{};
};

/// The run that wrote the file with these attributes.
std::optional<RecordedRun> find_run(const Attributes& attributes);
/// What a converted copy keeps of them: the run that computed the values, which find_origin() gives back.
Attributes as_origin(const Attributes& attributes);
std::optional<RecordedRun> find_origin(const Attributes& attributes);
/// Without those that the two runs are made of.
Attributes without_runs(Attributes attributes);

}  // namespace osem
