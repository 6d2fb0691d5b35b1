// What a batch finds under its outputs' names. A file is osem's own only if its content says so, and it is whole.
#pragma once

#include "tools/output/recon_output.hpp"

namespace osem {

/// Whether it is an image, a preview, a report or a table of regions that some run of osem wrote.
bool is_own_output(const FilePath& file);

struct EarlierFiles {
  bool are_finished = false;  ///< All are there, as this run would write them.
  std::vector<std::string> warnings{};
};

/// For a run without --force. Throws InputError if a file is there that it may not replace: any but those of a run with
/// this fingerprint, and osem's own earlier previews and reports beside such an image.
EarlierFiles judge_earlier_files(const OutputNames& names, const std::string& fingerprint,
                                 const OutputOptions& options);

}  // namespace osem
