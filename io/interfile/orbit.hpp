// Where and when each view of a SPECT scan was taken.
#pragma once

#include "data/contents.hpp"
#include "io/interfile/header.hpp"

namespace osem::interfile {

/// The file that holds SIMIND's radii, if the orbit needs one.
std::optional<FilePath> orbit_file(const Header& header);

/// Fills in the angles and radii of a scan whose shape, windows and heads are set, with notes and findings.
void read_orbit(const Header& header, ScanHeader& scan);
/// The same for its views' durations and starts. The heads count at once.
void read_times(const Header& header, ScanHeader& scan);

/// osem's comments, with a value for each view.
inline constexpr const char* durations_key = ";# view durations (sec)";
inline constexpr const char* starts_key = ";# view starts (sec)";

}  // namespace osem::interfile
