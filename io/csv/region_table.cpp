#include "io/csv/region_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "data/metadata.hpp"
#include "data/support/words.hpp"
#include "io/csv/csv.hpp"

namespace osem {
namespace {

struct Quantity {
  std::string name;
  double RegionValues::*member;
  std::string units;
};

std::array<Quantity, 3> quantities(Units units) {
  const std::string name = find_text(describe(units), "units");
  return {{{"total", &RegionValues::total, units == Units::becquerel_per_ml ? "Bq" : name},
           {"mean", &RegionValues::mean, name},
           {"maximum", &RegionValues::maximum, name}}};
}

/// Activities run to thousands of millions, and a column is easier to read without exponents.
std::string rounded(double value, int digits) {
  constexpr double longest = 1e12;
  const bool is_whole = std::abs(value) >= std::pow(10, digits - 1) && std::abs(value) < longest;
  return is_whole ? text(std::llround(value)) : fmt::format("{:.{}g}", value, digits);
}

}  // namespace

std::vector<std::vector<std::string>> region_cells(const RegionTable& table) {
  constexpr int value_digits = 5;
  constexpr int deviation_digits = 3;
  std::vector<std::vector<std::string>> cells(table.rows.size() + 1);
  const auto add_column = [&](const std::string& heading, auto cell_of) {
    if (std::ranges::any_of(table.rows, [&](const RegionRow& row) { return !cell_of(row).empty(); })) {
      cells[0].push_back(heading);
      for (std::size_t row = 0; row < table.rows.size(); ++row) {
        cells[row + 1].push_back(cell_of(table.rows[row]));
      }
    }
  };
  add_column("label", [](const RegionRow& row) { return text(row.label); });
  add_column("voxels", [](const RegionRow& row) { return rounded(row.voxels, value_digits); });
  add_column("volume (ml)",
             [](const RegionRow& row) { return row.volume_ml ? rounded(*row.volume_ml, value_digits) : ""; });
  for (const Quantity& quantity : quantities(table.units)) {
    add_column(quantity.name + (quantity.units.empty() ? "" : " (" + quantity.units + ")"),
               [&](const RegionRow& row) { return rounded(row.values.*quantity.member, value_digits); });
    add_column("std", [&](const RegionRow& row) {
      return row.deviations ? rounded(*row.deviations.*quantity.member, deviation_digits) : "";
    });
  }
  return cells;
}

std::string region_text(const RegionTable& table) {
  const std::vector<std::vector<std::string>> cells = region_cells(table);
  std::vector<std::string> lines(cells.size());
  for (std::size_t column = 0; column < cells[0].size(); ++column) {
    std::size_t width = 0;
    for (const std::vector<std::string>& row : cells) {
      width = std::max(width, row[column].size() + (column > 0 ? 2 : 0));
    }
    for (std::size_t row = 0; row < cells.size(); ++row) {
      lines[row] += std::string(width - cells[row][column].size(), ' ') + cells[row][column];
    }
  }
  return joined(lines, "\n") + '\n';
}

std::string region_csv(const RegionTable& table) {
  const auto number = [](double value) {
    constexpr int float_digits = 9;
    return fmt::format("{:.{}g}", value, float_digits);
  };
  const std::array<Quantity, 3> measured = quantities(table.units);
  std::vector<std::string> headings{"label", "voxels", "volume_ml"};
  for (const Quantity& quantity : measured) {
    headings.insert(headings.end(), {quantity.name, quantity.name + "_std"});
  }
  headings.insert(headings.end(), {"total_units", "units"});
  std::string result = csv_line(headings);
  for (const RegionRow& row : table.rows) {
    std::vector<std::string> cells{text(row.label), number(row.voxels), row.volume_ml ? number(*row.volume_ml) : ""};
    for (const Quantity& quantity : measured) {
      cells.push_back(number(row.values.*quantity.member));
      cells.push_back(row.deviations ? number(*row.deviations.*quantity.member) : "");
    }
    cells.insert(cells.end(), {measured[0].units, measured[1].units});
    result += csv_line(cells);
  }
  return result;
}

}  // namespace osem
