// How an output was made, as attributes that it carries: enough to repeat the run, or to see that it need not be.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "data/attributes.hpp"
#include "io/output/checksums.hpp"
#include "tools/flags/given_flag.hpp"

namespace osem {

/// Gives `command`, `config` (TOML, with absolute paths), `input_checksums` (JSON), `osem_version` and `fingerprint`.
/// The last is a hash of the command, the version, the flags and the inputs' contents, wherever those inputs are.
/// If the inputs are clinical it says so too, for privacy.hpp.
Attributes provenance(std::string_view command, const std::vector<GivenFlag>& given, const RunInputs& inputs,
                      Checksums& checksums);
/// For a run with one output.
Attributes provenance(std::string_view command, const std::vector<GivenFlag>& given, const RunInputs& inputs);

/// The settings, with these added to their `warnings`, one a line.
Attributes with_warnings(Attributes settings, const std::vector<std::string>& warnings);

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
