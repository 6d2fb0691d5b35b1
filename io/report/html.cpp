#include "io/report/html.hpp"

#include <fmt/core.h>

#include "data/support/error.hpp"
#include "io/support/text_file.hpp"

namespace osem::report {
namespace {

std::string table_row(const std::vector<std::string>& cells, std::size_t headings) {
  std::string row = "<tr>";
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    row += cell < headings ? "<th>" + escaped(cells[cell]) + "</th>" : "<td>" + escaped(cells[cell]) + "</td>";
  }
  return row + "</tr>\n";
}

}  // namespace

std::string escaped(std::string_view words) {
  constexpr std::size_t longest = 4000;
  constexpr std::string_view markup = "<>&\"'";
  constexpr int delete_code = 127;
  std::string result;
  for (const char letter : to_utf8(std::string(words.substr(0, longest)), "UTF-8")) {
    const int code = static_cast<unsigned char>(letter);
    if (markup.find(letter) != std::string_view::npos) {
      result += "&#" + std::to_string(code) + ';';
    } else if ((code < ' ' && letter != '\n') || code == delete_code) {
      result += fmt::format("\\x{:02x}", code);
    } else {
      result += letter;
    }
  }
  return words.size() > longest ? result + "&hellip;" : result;
}

std::string column_table(const Rows& rows) {
  if (rows.size() < 2) {
    return {};
  }
  std::string table = "<table class=\"columns\">\n<thead>" + table_row(rows[0], rows[0].size()) + "</thead>\n";
  for (std::size_t row = 1; row < rows.size(); ++row) {
    table += table_row(rows[row], 0);
  }
  return table + "</table>";
}

std::string row_table(const Rows& rows) {
  std::string body;
  for (const std::vector<std::string>& row : rows) {
    body += table_row(row, 1);
  }
  return rows.empty() ? "" : "<table class=\"rows\">\n" + body + "</table>";
}

std::string bullet_list(const std::vector<std::string>& items) {
  std::string list = "<ul>\n";
  for (const std::string& item : items) {
    list += "<li>" + escaped(item) + "</li>\n";
  }
  return list + "</ul>";
}

std::string filled(std::string_view pattern, const std::map<std::string_view, std::string_view>& markup) {
  std::string result;
  for (std::size_t open = pattern.find("{{"); open != std::string_view::npos; open = pattern.find("{{")) {
    const std::size_t close = pattern.find("}}", open);
    result += pattern.substr(0, open);
    result += markup.at(pattern.substr(open + 2, close - open - 2));
    pattern.remove_prefix(close + 2);
  }
  return result += pattern;
}

}  // namespace osem::report
