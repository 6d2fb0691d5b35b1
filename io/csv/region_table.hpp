// Regions' measurements as a table for people, and as CSV.
#pragma once

#include <string>
#include <vector>

#include "data/regions.hpp"

namespace osem {

/// For people: a row of headings with units, then a row for each region. Columns that would be empty are left out.
std::vector<std::vector<std::string>> region_cells(const RegionTable& table);
/// The same, in aligned lines.
std::string region_text(const RegionTable& table);

/// For programs: always the same columns, with an empty cell for what is unknown.
std::string region_csv(const RegionTable& table);

}  // namespace osem
