// Tables of text as people and spreadsheets save them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/support/file_error.hpp"
#include "data/support/index.hpp"

namespace osem {

struct CsvRow {
  Index line = 0;                    ///< From 1.
  std::vector<std::string> cells{};  ///< Without quotes, or spaces around them. The last one is not empty.
};

struct CsvTable {
  std::vector<CsvRow> rows{};  ///< Without blank rows.
  bool decimal_comma = false;  ///< Otherwise, the decimal mark is a point.

  /// Nothing unless the whole cell is a finite number.
  [[nodiscard]] std::optional<double> number(std::string_view cell) const;
  [[nodiscard]] Index count_numbers(const CsvRow& row) const;
};

/// Takes UTF-8 or UTF-16, any line ending, and cells between commas, semicolons, tabs, bars or spaces: whichever gives
/// the most numbers. Throws InputError, without the file's name.
CsvTable read_csv(const FilePath& file);

/// The cells between commas, quoted where they need it, and a line break. One that a spreadsheet would run as a
/// formula gets an apostrophe in front.
std::string csv_line(const std::vector<std::string>& cells);

}  // namespace osem
