// The only file that includes toml++, which is slow to compile.
#include "tools/flags/config.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <sstream>
#include "data/support/words.hpp"
#include "io/support/text_file.hpp"
#include "tools/flags/toml_library.hpp"

namespace osem {
namespace {

/// The shortest that reads back as the same number.
std::string number_word(double number) {
  constexpr double largest_whole = 1e15;
  if (number == std::floor(number) && std::abs(number) < largest_whole) {
    return text(static_cast<Index>(number));
  }
  std::array<char, 32> letters{};
  return {letters.data(), std::to_chars(letters.data(), letters.data() + letters.size(), number).ptr};
}

std::string word_of(const toml::node& value, const ConfigEntry& entry) {
  if (value.is_table()) {
    throw InputError("line ", entry.line, ": '", entry.key,
                     "' is a section, and osem takes none: write each flag as `name = value`, under no heading");
  }
  if (value.is_array()) {
    throw InputError("line ", entry.line, ": ", entry.key, " has lists three deep: give a list, or a list of lists");
  }
  if (const auto* words = value.as_string()) {
    if (words->get().find('\0') != std::string::npos) {
      throw InputError("line ", entry.line, ": ", entry.key, " has a zero byte in it: remove that");
    }
    return words->get();
  }
  if (const auto* whole = value.as_integer()) {
    return text(whole->get());
  }
  const auto* number = value.as_floating_point();
  return number != nullptr ? number_word(number->get()) : (std::ostringstream() << toml::node_view(value)).str();
}

/// A list within a list is one word, with commas.
void add_element(const toml::node& element, ConfigEntry& entry) {
  std::vector<std::string> parts;
  if (const toml::array* inner = element.as_array()) {
    entry.is_nested = true;
    for (const toml::node& part : *inner) {
      parts.push_back(word_of(part, entry));
    }
  } else {
    parts = {word_of(element, entry)};
  }
  entry.words.push_back(joined(parts, ","));
}

/// For the slips that those who know the command line, or another format, are likely to make.
const char* remedy_for(const std::string& line) {
  const std::size_t sign = line.find('=');
  if (line.starts_with("--") || sign == std::string::npos) {
    return "write `name = value`, or start a comment with #";
  }
  if (line.find("\xE2\x80") != std::string::npos || line.find("\xC2\xA0") != std::string::npos) {
    return "use plain quotes, spaces and dashes, not a word processor's";
  }
  if (line.find('\\') != std::string::npos) {
    return "put a path with backslashes in 'single quotes'";
  }
  return "give each key once, with a number such as 4.5, true, false, or any other value in \"quotes\"";
}

toml::table parse(const std::string& content) {
  // Each dot of a key nests a table, and toml++ walks those by recursion.
  constexpr Index most_dots = 10'000;
  if (std::ranges::count(content, '.') > most_dots) {
    throw InputError("has over ", most_dots,
                     " dots, which is too much for a config file: put many scans in a list file");
  }
  try {
    return toml::parse(content);
  } catch (const toml::parse_error& error) {
    const toml::source_index number = error.source().begin.line;
    if (error.description().find("utf-8") != std::string::npos) {
      throw InputError("is not in UTF-8: save it again as that");
    }
    std::istringstream lines(content);
    std::string line;
    for (toml::source_index count = 0; count < number; ++count) {
      std::getline(lines, line);
    }
    constexpr std::size_t most_shown = 80;
    line = trimmed(line);
    throw InputError("line ", number, ", `", line.substr(0, most_shown), "`, is not TOML (", error.description(),
                     "): ", remedy_for(line));
  }
}

/// Bare if it is a number that reads back as the same word.
std::string value_text(const std::string& word) {
  double number = 0;
  std::from_chars(word.data(), word.data() + word.size(), number);
  constexpr double largest_bare = 1e15;
  if (std::abs(number) < largest_bare && number_word(number) == word) {
    return word;
  }
  const toml::value<std::string> quoted(word);
  std::ostringstream stream;
  stream << toml::toml_formatter(quoted, toml::format_flags::allow_unicode_strings);
  return stream.str();
}

}  // namespace

std::vector<ConfigEntry> read_config(const FilePath& file) {
  std::error_code error;
  if (is_regular_file(file, error) && is_empty(file, error)) {
    return {};
  }
  std::vector<ConfigEntry> entries;
  const toml::table table = parse(read_text(file));
  for (const auto& [key, value] : table) {
    ConfigEntry entry{std::string(key.str()), key.source().begin.line};
    if (const toml::array* values = value.as_array()) {
      for (const toml::node& element : *values) {
        add_element(element, entry);
      }
    } else {
      entry.words = {word_of(value, entry)};
      entry.truth = value.value_exact<bool>();
    }
    entries.push_back(std::move(entry));
  }
  std::ranges::sort(entries, {}, &ConfigEntry::line);
  return entries;
}

std::string config_text(const std::vector<GivenFlag>& flags) {
  std::string lines;
  for (const GivenFlag& flag : flags) {
    std::string values;
    for (const std::string& word : flag.words) {
      values += (values.empty() ? "" : ", ") + value_text(word);
    }
    lines += text(flag.name, " = ",
                  flag.words.empty()      ? "true"
                  : flag.words.size() > 1 ? "[" + values + "]"
                                          : values,
                  "\n");
  }
  return lines;
}

}  // namespace osem
