// Which of a folder's entries are scans.
#pragma once

#include <set>
#include <vector>

#include "io/output/run_inputs.hpp"

namespace osem {

/// By name. Whatever may be a damaged scan is among them, to fail in its turn, and each other entry is logged.
/// `known` are the files that flags name, the output folder too. osem's own images are left out if the
/// folder `holds_outputs`. Throws InputError if it cannot be listed.
std::vector<FilePath> scans_in(const FilePath& folder, const std::set<FileIdentity>& known, bool holds_outputs);

/// In any letter case.
bool ends_with_one_of(const FilePath& file, std::initializer_list<const char*> endings);
/// A name without its ending. A DICOM file is often named by numbers between dots, the last of which is no ending.
std::string stem_of(FilePath name);

}  // namespace osem
