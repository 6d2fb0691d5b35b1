#include "io/csv/measured_response.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "data/support/limits.hpp"
#include "data/support/validity.hpp"
#include "data/support/words.hpp"
#include "io/csv/csv.hpp"
#include "io/support/unit_names.hpp"

namespace osem {
namespace {

/// Subtracting a background leaves noise below 0, which becomes 0. A dip past this share of the peak is no noise.
constexpr double deepest_dip = 0.05;

/// With the signs that units are spelt with as plain letters, and "positionCm" as two words.
std::vector<std::string> heading_words(std::string heading) {
  for (const auto& [sign, letters] :
       {std::pair{"\xC2\xB5", "u"}, {"\xCE\xBC", "u"}, {"\xC3\xA8", "e"}, {"\xC3\xAD", "i"}, {"\"", " inch "}}) {
    heading = replaced(heading, sign, letters);
  }
  std::vector<std::string> words;
  for (const std::string& word : words_of(heading)) {
    std::size_t stem = 0;
    for (const std::string_view start : {"position", "pos", "offset", "x"}) {
      if (word.starts_with(start) && unit_size(word.substr(start.size()), Dimension::length)) {
        stem = start.size();
        words.emplace_back(start);
      }
    }
    words.push_back(word.substr(stem));
  }
  if (!words.empty() && words.back() == "in") {
    words.back() = "inch";
  }
  return words;
}

/// Millimetres in the unit that a heading names, if it names one.
std::optional<double> unit_mm(const std::string& heading) {
  std::optional<double> unit;
  for (const std::string& word : heading_words(heading)) {
    const std::optional<double> size = unit_size(word, Dimension::length);
    if (size && unit && size != unit) {
      throw InputError("the heading '", heading, "' has two units: keep that of its own column");
    }
    if (word == "px" || word.starts_with("pix") || word == "bin" || word == "bins" || word.starts_with("channel") ||
        (!size && word.starts_with("centim"))) {
      throw InputError("the heading '", heading, "' is not in mm or another length: convert the column to mm");
    }
    unit = size ? size : unit;
  }
  return unit;
}

/// That of a line such as "Lengths in cm" or "Unit: mm".
std::optional<double> unit_in_title(const CsvRow& row) {
  const std::vector<std::string> words = heading_words(joined(row.cells, " "));
  for (std::size_t index = 1; index < words.size(); ++index) {
    const std::string& before = words[index - 1];
    const bool announces = before == "in" || before.starts_with("unit") || before.starts_with("position");
    if (const std::optional<double> size = unit_size(words[index], Dimension::length); size && announces) {
      return size;
    }
  }
  return std::nullopt;
}

/// The positions' heading must not hold a unit that is unknown, as in "x (a.u.)" or "position in steps".
double position_unit_mm(const std::string& heading, std::optional<double> title_unit_mm) {
  const std::optional<double> unit = unit_mm(heading);
  if (!unit && (heading.find_first_of("([/") != std::string::npos || std::ranges::count(words_of(heading), "in") > 0)) {
    throw InputError("the heading '", heading, "' is not in mm or another length that osem knows: write position_mm");
  }
  return unit.value_or(title_unit_mm.value_or(1));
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
  return std::ranges::any_of(heading_words(heading), [](const std::string& word) {
    return word.starts_with("position") || word == "pos" || word == "offset" || word == "x";
  });
}

/// Without the mark that makes a comment of it.
std::vector<std::string> headings_of(const CsvRow& header) {
  return {header.cells.begin() + (header.cells.front() == "#" ? 1 : 0), header.cells.end()};
}

std::size_t position_column(const std::vector<std::string>& headings) {
  return std::ranges::find_if(headings, names_position) - headings.begin();
}

std::optional<double> number_at(const CsvTable& table, const CsvRow& row, std::size_t column) {
  return column < row.cells.size() ? table.number(row.cells[column]) : std::nullopt;
}

/// It names the positions, and numbers follow in that column, perhaps after a row of units or a slip.
bool is_header(const CsvTable& table, std::span<const CsvRow> from_here) {
  const std::vector<std::string> headings = headings_of(from_here.front());
  const std::size_t column = position_column(headings);
  if (headings.size() < 2 || column == headings.size()) {
    return false;
  }
  for (const CsvRow& row : from_here.subspan(1, std::min<std::size_t>(2, from_here.size() - 1))) {
    const bool has_digits =
        column < row.cells.size() && row.cells[column].find_first_of("0123456789") != std::string::npos;
    if (has_digits && table.count_numbers(row) > 1) {
      return true;
    }
    if (std::ranges::any_of(row.cells, names_position)) {
      return false;
    }
  }
  return false;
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
ProfileColumns read_header(const CsvTable& table, const CsvRow& header, const CsvRow& units,
                           std::optional<double> title_unit_mm) {
  check_count("columns", std::ssize(header.cells), limits::csv_columns);
  ProfileColumns columns{.headings = headings_of(header)};
  const std::vector<std::string>& headings = columns.headings;
  const auto with_unit = [&](std::size_t column) {
    return column < units.cells.size() ? headings[column] + " " + units.cells[column] : headings[column];
  };
  const auto unit_of = [&](std::size_t column) { return unit_mm(with_unit(column)); };
  columns.position = position_column(headings);
  columns.position_unit_mm = position_unit_mm(with_unit(columns.position), title_unit_mm);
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

/// One table: a header and the rows under it. If another follows, the rows after the last position are its title.
std::vector<std::optional<Profile>> read_table(const CsvTable& table, std::span<const CsvRow> rows, bool is_last,
                                               std::optional<double> title_unit_mm) {
  const bool has_units = table.count_numbers(rows[1]) == 0;
  ProfileColumns columns = read_header(table, rows[0], has_units ? rows[1] : CsvRow{}, title_unit_mm);
  rows = rows.subspan(has_units ? 2 : 1);
  while (!is_last && !rows.empty() && !number_at(table, rows.back(), columns.position)) {
    rows = rows.first(rows.size() - 1);
  }
  for (const CsvRow& row : rows) {
    if (!is_remark(table, row)) {
      read_row(table, row, columns);
    }
  }
  return std::move(columns.profiles);
}

/// Where each table starts, and then where the last one ends.
std::vector<std::size_t> table_bounds(const CsvTable& table) {
  std::vector<std::size_t> bounds;
  Index unheaded = 0;
  for (std::size_t index = 0; index < table.rows.size(); ++index) {
    const CsvRow& row = table.rows[index];
    if ((bounds.empty() || index > bounds.back() + 1) && is_header(table, std::span(table.rows).subspan(index))) {
      bounds.push_back(index);
    }
    unheaded += bounds.empty() && row.cells.size() > 1 && table.count_numbers(row) == std::ssize(row.cells) ? 1 : 0;
  }
  // A title may have a row or two of numbers, but not a profile's worth.
  if (bounds.empty() || unheaded > 2) {
    throw InputError(
        "has no header above its first rows of numbers: head one column position_mm, and each other with its distance, "
        "as in position_mm,50,100");
  }
  bounds.push_back(table.rows.size());
  return bounds;
}

MeasuredResponse to_response(const CsvTable& table) {
  const std::vector<std::size_t> bounds = table_bounds(table);
  // A header that is repeated, as on each page, continues its profiles.
  std::map<double, std::multimap<double, double>> by_distance;
  std::optional<double> title_unit_mm;
  for (std::size_t index = 0, line = 0; index + 1 < bounds.size(); ++index) {
    for (; line < bounds[index]; ++line) {
      const std::optional<double> unit = unit_in_title(table.rows[line]);
      title_unit_mm = unit ? unit : title_unit_mm;
    }
    ++line;
    const auto rows = std::span(table.rows).subspan(bounds[index], bounds[index + 1] - bounds[index]);
    for (const std::optional<Profile>& profile : read_table(table, rows, index + 2 == bounds.size(), title_unit_mm)) {
      if (profile) {
        auto& points = by_distance[profile->distance_mm];
        for (std::size_t point = 0; point < profile->values.size(); ++point) {
          points.emplace(profile->positions_mm[point], profile->values[point]);
        }
      }
    }
  }
  check_count("profiles", std::max<Index>(1, std::ssize(by_distance)), limits::csv_columns);
  MeasuredResponse response;
  for (const auto& [distance_mm, points] : by_distance) {
    Profile profile{.distance_mm = distance_mm};
    for (const auto& [position_mm, value] : points) {
      profile.positions_mm.push_back(position_mm);
      profile.values.push_back(value);
    }
    tidy(profile);
    response.profiles.push_back(std::move(profile));
  }
  check_response(response);
  return response;
}

}  // namespace

MeasuredResponse read_measured_response(const FilePath& file) {
  return about_file(file, [&] { return to_response(read_csv(file)); });
}

}  // namespace osem
