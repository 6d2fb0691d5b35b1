#include "io/measured_response.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "data/limits.hpp"
#include "data/validity.hpp"
#include "data/words.hpp"
#include "io/csv.hpp"

namespace osem {
namespace {

/// Subtracting a background leaves noise below 0, which becomes 0. A dip past this share of the peak is no noise.
constexpr double deepest_dip = 0.05;

/// Millimetres in the unit that a heading names, if it names one.
std::optional<double> unit_mm(const std::string& heading) {
  for (const std::string& word : words_of(heading)) {
    if (word == "mm" || word == "cm") {
      return word == "mm" ? 1 : 10;
    }
    if (word == "m" || word == "um" || word == "inch" || word == "px" || word.starts_with("pixel") || word == "bin" ||
        word == "bins") {
      throw InputError("the heading '", heading, "' is not in mm or cm: convert the column to mm");
    }
  }
  return std::nullopt;
}

/// The one number in a heading such as "100", "10 cm" or "z=100mm".
std::optional<double> number_in(const CsvTable& table, const std::string& heading) {
  if (const std::optional<double> whole = table.number(heading)) {
    return whole;
  }
  const std::size_t first = heading.find_first_of("0123456789");
  if (first == std::string::npos || (first > 0 && (heading[first - 1] == '.' || heading[first - 1] == ','))) {
    return std::nullopt;
  }
  return table.number(heading.substr(first, heading.find_last_of("0123456789") + 1 - first));
}

/// What a column holds. It is ignored if it is neither the positions nor a profile, and has no numbers.
struct ProfileColumns {
  std::size_t position = 0;
  double position_unit_mm = 1;
  std::vector<std::string> headings{};
  std::vector<std::optional<Profile>> profiles{};
};

bool names_position(const std::string& heading) {
  return std::ranges::any_of(words_of(heading), [](const std::string& word) {
    return word.starts_with("position") || word == "pos" || word == "offset" || word == "x";
  });
}

/// It names the positions, and numbers follow it, perhaps after a row of units.
bool is_header(const CsvTable& table, Index index) {
  const auto has_numbers = [&](Index row) {
    return row < std::ssize(table.rows) && table.count_numbers(table.rows[row]) > 1;
  };
  const CsvRow& row = table.rows[index];
  return row.cells.size() > 1 && std::ranges::any_of(row.cells, names_position) &&
         (has_numbers(index + 1) || has_numbers(index + 2));
}

/// A comment, a row of totals or a lone note. A spreadsheet's error, such as #DIV/0!, is no comment.
bool is_remark(const CsvTable& table, const CsvRow& row) {
  const std::string& first = *std::ranges::find_if_not(row.cells, &std::string::empty);
  const bool is_comment = first.starts_with('#') && (first.size() == 1 || first[1] < 'A' || first[1] > 'Z');
  const std::vector<std::string> words = words_of(first);
  const bool is_total = words.size() == 1 && (words.front() == "total" || words.front() == "sum");
  return is_comment || is_total || (&first == &row.cells.back() && !table.number(first));
}

/// A distance with no unit is in the positions' unit. `units` is the row under the header, if it has no numbers.
ProfileColumns read_header(const CsvTable& table, const CsvRow& header, const CsvRow& units) {
  check_count("columns", std::ssize(header.cells), limits::csv_columns);
  ProfileColumns columns{.headings = header.cells};
  std::vector<std::string>& headings = columns.headings;
  if (headings.front() == "#") {
    headings.erase(headings.begin());
  }
  const auto unit_of = [&](std::size_t column) {
    return unit_mm(column < units.cells.size() ? headings[column] + " " + units.cells[column] : headings[column]);
  };
  columns.position = std::ranges::find_if(headings, names_position) - headings.begin();
  columns.position_unit_mm = unit_of(columns.position).value_or(1);
  columns.profiles.resize(headings.size());
  for (std::size_t column = 0; column < headings.size(); ++column) {
    const std::optional<double> distance = number_in(table, headings[column]);
    if (column != columns.position && distance && (unit_of(column) || table.number(headings[column]))) {
      columns.profiles[column] = Profile{.distance_mm = *distance * unit_of(column).value_or(columns.position_unit_mm)};
    }
  }
  return columns;
}

/// An empty cell means that the profile was not measured there.
void read_row(const CsvTable& table, CsvRow row, ProfileColumns& columns) {
  if (row.cells.size() > columns.headings.size()) {
    throw InputError("line ", row.line, " has ", row.cells.size(), " cells but the header has ",
                     columns.headings.size(),
                     ": give each column a distance; with decimal commas, put semicolons between cells");
  }
  row.cells.resize(std::max(row.cells.size(), columns.position + 1));
  const auto number = [&](std::size_t column) {
    const std::optional<double> value = table.number(row.cells[column]);
    if (!value) {
      throw InputError("line ", row.line, ", column ", column + 1, ": '", row.cells[column],
                       "' is not a plain number such as ", table.decimal_comma ? "-1234,5" : "-1234.5");
    }
    return *value;
  };
  const double position_mm = number(columns.position) * columns.position_unit_mm;
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    std::optional<Profile>& profile = columns.profiles[column];
    const bool is_row_number = column < columns.position && columns.headings[column].empty();
    if (profile && !row.cells[column].empty()) {
      profile->positions_mm.push_back(position_mm);
      profile->values.push_back(number(column));
    } else if (column != columns.position && !is_row_number && table.number(row.cells[column])) {
      throw InputError("column ", column + 1, " has numbers, but its heading '", columns.headings[column],
                       "' is not a distance such as 100 or 100 mm: mend it, or delete the column");
    }
  }
}

/// Beside 987, the cell 1.234 may be either a thousand times more or a fraction; a profile's peak tells which.
void check_not_grouped(const Profile& profile) {
  const std::vector<double>& values = profile.values;
  for (std::size_t index = 1; index < values.size(); ++index) {
    const auto [low, high] = std::minmax(values[index - 1], values[index]);
    const bool drops_to_thousandths =
        high >= 100 && high < 1000 && high == std::floor(high) && low >= 1 && low < high / 50 && low != std::floor(low);
    if (drops_to_thousandths) {
      throw InputError("the profile at ", profile.distance_mm, " mm has ", low, " next to ", high,
                       ", which looks like a thousands separator: save the numbers without one");
    }
  }
}

void tidy(Profile& profile) {
  check_not_grouped(profile);
  if (profile.values.empty()) {
    return;
  }
  const double peak = std::ranges::max(profile.values);
  for (double& value : profile.values) {
    value = value < 0 && value >= -deepest_dip * peak ? 0 : value;
  }
}

MeasuredResponse to_response(const CsvTable& table) {
  // Whatever comes before the header is a title.
  const auto found = std::find_if(table.rows.rbegin(), table.rows.rend(),
                                  [&](const CsvRow& row) { return is_header(table, &row - table.rows.data()); });
  if (found == table.rows.rend()) {
    throw InputError(
        "has no header with rows of numbers under it: head one column position_mm, and each other with its distance, "
        "as in position_mm,50,100");
  }
  const auto first = found.base();
  const bool has_units = table.count_numbers(*first) == 0;
  ProfileColumns columns = read_header(table, *found, has_units ? *first : CsvRow{});

  std::vector<CsvRow> rows(first + (has_units ? 1 : 0), table.rows.end());
  std::erase_if(rows, [&](const CsvRow& row) { return is_remark(table, row); });
  std::ranges::stable_sort(rows, {}, [&](const CsvRow& row) {
    return columns.position < row.cells.size() ? table.number(row.cells[columns.position]) : std::nullopt;
  });
  for (const CsvRow& row : rows) {
    read_row(table, row, columns);
  }
  MeasuredResponse response;
  for (std::optional<Profile>& profile : columns.profiles) {
    if (profile) {
      response.profiles.push_back(std::move(*profile));
    }
  }
  std::ranges::for_each(response.profiles, tidy);
  std::ranges::sort(response.profiles, {}, &Profile::distance_mm);
  check_response(response);
  return response;
}

}  // namespace

MeasuredResponse read_measured_response(const FilePath& file) {
  return about_file(file, [&] { return to_response(read_csv(file)); });
}

}  // namespace osem
