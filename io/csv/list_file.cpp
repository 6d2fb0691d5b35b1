#include "io/csv/list_file.hpp"

#include <algorithm>
#include <array>

#include "data/support/words.hpp"
#include "io/support/named_path.hpp"
#include "io/support/text_file.hpp"

namespace osem {
namespace {

/// Without a comment, the empty cells that a spreadsheet adds, or quotes.
std::string only_cell(std::string line) {
  constexpr std::string_view separators = ",; \t";
  line.erase(0, line.find_first_not_of(separators));
  const bool is_quoted = line.starts_with('"') || line.starts_with('\'');
  const std::size_t comment_from = is_quoted ? line.rfind(line.front()) : 0;
  line.resize(std::min({line.size(), line.find(" #", comment_from), line.find("\t#", comment_from)}));
  line.resize(line.find_last_not_of(separators) + 1);
  if (is_quoted && line.size() > 1 && line.back() == line.front()) {
    return replaced(line.substr(1, line.size() - 2), "\"\"", "\"");
  }
  return line;
}

/// Strict, since a scan that was taken for a title would go missing without a word.
bool is_title(const std::string& cell) {
  constexpr std::array title_words{"scan", "scans", "file",  "files",  "filename", "filenames", "path",     "paths",
                                   "name", "names", "input", "inputs", "folder",   "folders",   "filepath", "list"};
  const auto is_title_word = [&](const std::string& word) { return std::ranges::count(title_words, word) > 0; };
  const std::vector<std::string> words = words_of(cell);
  const auto titles = std::ranges::count_if(words, is_title_word);
  const bool is_phrase = std::ranges::count(cell, ' ') > 1;
  return cell.find_first_of("/\\.") == std::string::npos && titles > 0 && (is_phrase || titles == std::ssize(words));
}

std::vector<FilePath> read_paths(const FilePath& list) {
  std::vector<FilePath> paths;
  for (std::string line : fields_of(read_text(list), "\n")) {
    line = trimmed(line);
    // Whatever it looks like, a file's true name is taken as it is.
    if (!line.empty() && !line.starts_with('#') && is_there(named_path(list, line))) {
      paths.push_back(named_path(list, line));
      continue;
    }
    const std::string cell = only_cell(line);
    const FilePath path = named_path(list, cell);
    const bool is_missing = !is_there(path);
    const bool is_heading = paths.empty() && (is_title(cell) || line.starts_with("sep="));
    if (cell.empty() || line.starts_with('#') || (is_missing && (is_heading || cell.starts_with('#')))) {
      continue;
    }
    paths.push_back(path);
  }
  if (paths.empty()) {
    throw InputError("names no scan: put the path of one in each line");
  }
  return paths;
}

}  // namespace

std::vector<FilePath> read_list_file(const FilePath& list) {
  return about_file(list, [&] { return read_paths(list); });
}

}  // namespace osem
