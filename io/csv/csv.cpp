#include "io/csv/csv.hpp"

#include <algorithm>

#include "data/support/limits.hpp"
#include "io/support/text_file.hpp"

namespace osem {
namespace {

std::vector<CsvRow> parse_rows(const std::string& content, char separator) {
  std::vector<CsvRow> rows;
  Index line = 1;
  CsvRow row{line};
  std::string cell;
  bool has_begun = false;  // The cell has more than spaces in it.
  Index cells = 0;
  for (std::size_t index = 0; index < content.size(); ++index) {
    const char character = content[index];
    const std::size_t closing = character == '"' && !has_begun ? content.find('"', index + 1) : std::string::npos;
    if (closing != std::string::npos) {
      cell = content.substr(index + 1, closing - index - 1);
      line += std::ranges::count(cell, '\n');
      index = closing;
      has_begun = !trimmed(cell).empty();
    } else if (character != separator && character != '\n') {
      cell += character;
      has_begun = has_begun || (character != ' ' && character != '\t');
    } else if (separator != ' ' || !cell.empty()) {
      row.cells.push_back(trimmed(cell));
      cell.clear();
      has_begun = false;
    }
    if (cells + std::ssize(row.cells) > limits::csv_cells) {
      throw InputError("has over ", limits::csv_cells, " cells, which is more than osem takes: keep only the profiles");
    }
    if (character == '\n') {
      while (!row.cells.empty() && row.cells.back().empty()) {
        row.cells.pop_back();
      }
      if (!row.cells.empty()) {
        cells += std::ssize(row.cells);
        rows.push_back(row);
      }
      row = {++line};
    }
  }
  return rows;
}

/// Numbers in rows of two cells or more.
Index count_numbers(const CsvTable& table) {
  Index count = 0;
  for (const CsvRow& row : table.rows) {
    count += row.cells.size() > 1 ? table.count_numbers(row) : 0;
  }
  return count;
}

}  // namespace

std::optional<double> CsvTable::number(std::string_view cell) const {
  const bool has_other_mark = cell.find(decimal_comma ? '.' : ',') != std::string_view::npos || cell.ends_with(',');
  return has_other_mark ? std::nullopt : to_number(replaced(cell, ",", "."));
}

Index CsvTable::count_numbers(const CsvRow& row) const {
  return std::ranges::count_if(row.cells, [&](const std::string& cell) { return number(cell).has_value(); });
}

CsvTable read_csv(const FilePath& file) {
  const std::string content = replaced(read_text(file), "\xE2\x88\x92", "-") + '\n';  // A minus sign, as typeset.
  CsvTable best;
  Index most = -1;
  for (const char separator : {';', '\t', '|', ',', ' '}) {
    // Commas in a table that another separator splits are decimal marks, however many numbers they would give.
    if (separator == ',' && most > std::ranges::count(content, '\n') / 2) {
      break;
    }
    CsvTable table{parse_rows(content, separator)};
    for (const bool decimal_comma : {false, true}) {
      table.decimal_comma = decimal_comma;
      if (const Index numbers = count_numbers(table); numbers > most) {
        most = numbers;
        best = table;
      }
    }
  }
  return best;
}

std::string csv_line(const std::vector<std::string>& cells) {
  std::string line;
  for (const std::string& cell : cells) {
    const std::string start = trimmed(cell).substr(0, 1);
    const bool is_formula = start.find_first_of("=+-@\r") == 0 && !CsvTable{}.number(cell);
    const std::string safe = is_formula ? "'" + cell : cell;
    // Spreadsheets in many countries split at semicolons.
    const bool needs_quotes = safe.find_first_of("\",;\t\r\n") != std::string::npos || safe != trimmed(safe);
    line += &cell == cells.data() ? "" : ",";
    line += needs_quotes ? '"' + replaced(safe, "\"", "\"\"") + '"' : safe;
  }
  return line + '\n';
}

}  // namespace osem
