// The `recon` command that suits what a scan's file says.
#pragma once

#include <span>

#include "recon/model/measurement.hpp"

namespace osem {

/// One line for a shell. A word in capitals stands for a value that the file does not give.
std::string starting_command(Measurement scan, std::span<const double> window_counts, bool has_tables);

}  // namespace osem
