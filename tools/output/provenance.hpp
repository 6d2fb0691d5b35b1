// How an output was made, as attributes that it carries: enough to repeat the run, or to see that it need not be.
#pragma once

#include <string_view>
#include <vector>

#include "io/output/checksums.hpp"
#include "io/output/recorded_run.hpp"
#include "tools/flags/value.hpp"

namespace osem {

/// Gives `command`, `config` (TOML, with absolute paths), `input_checksums` (JSON), `osem_version` and `fingerprint`.
/// The last is a hash of the command, the version, the flags and the inputs' contents, wherever those inputs are.
/// If the inputs are clinical it says so too, for io/output/privacy.hpp.
Attributes provenance(std::string_view command, const std::vector<GivenFlag>& given, const RunInputs& inputs,
                      Checksums& checksums);
/// For a run with one output.
Attributes provenance(std::string_view command, const std::vector<GivenFlag>& given, const RunInputs& inputs);

/// The settings and their provenance, with these added to their `warnings`, which then name flags.
Attributes with_record(Attributes settings, const Attributes& provenance,
                       const std::vector<std::string>& warnings = {});

}  // namespace osem
