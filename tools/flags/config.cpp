// The only file that includes toml++, which is slow to compile.
#include "tools/flags/config.hpp"

// With NDEBUG, toml++ lets the compiler assume its assertions, and some are false of text that it goes on to refuse.
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include <sstream>
#include "data/support/words.hpp"
#include "io/support/text_file.hpp"

namespace osem {
namespace {

/// With %XX for each byte outside ASCII, and for % itself. An accented letter where a space could be leads toml++ into
/// undefined behaviour, so it is given none.
std::string percent_encoded(std::string_view content) {
  std::string ascii;
  for (const char letter : content) {
    const auto code = static_cast<unsigned char>(letter);
    ascii += code >= 0x80 || letter == '%' ? fmt::format("%{:02x}", code) : std::string(1, letter);
  }
  return ascii;
}

std::string percent_decoded(std::string_view ascii) {
  std::string words;
  for (const char *next = ascii.data(), *end = next + ascii.size(); next < end; ++next) {
    unsigned char code = 0;
    const bool is_code =
        *next == '%' && end - next > 2 && std::from_chars(next + 1, next + 3, code, 16).ptr == next + 3;
    words += is_code ? static_cast<char>(code) : *next;
    next += is_code ? 2 : 0;
  }
  return words;
}

Value value_of(const toml::node& value, const ConfigEntry& entry, int depth = 0) {
  if (value.is_table()) {
    throw InputError("line ", entry.line, ": '", entry.key,
                     "' is a section, and osem takes none: write each flag as `name = value`, under no heading");
  }
  if (const toml::array* items = value.as_array()) {
    if (depth == 2) {
      throw InputError("line ", entry.line, ": ", entry.key, " has lists three deep: give a list, or a list of lists");
    }
    Value::List list;
    for (const toml::node& item : *items) {
      list.push_back(value_of(item, entry, depth + 1));
    }
    return {std::move(list)};
  }
  if (const auto* words = value.as_string()) {
    if (words->get().find('\0') != std::string::npos) {
      throw InputError("line ", entry.line, ": ", entry.key, " has a zero byte in it: remove that");
    }
    return {percent_decoded(words->get())};
  }
  if (const auto* whole = value.as_integer()) {
    return {Index{whole->get()}};
  }
  if (const auto* number = value.as_floating_point()) {
    return {number->get()};
  }
  const auto* truth = value.as_boolean();
  return truth != nullptr ? Value{truth->get()} : Value{(std::ostringstream() << toml::node_view(value)).str()};
}

/// For the slips that those who know the command line, or another format, are likely to make.
const char* remedy_for(const std::string& line) {
  const std::size_t sign = line.find('=');
  if (line.starts_with("--") || sign == std::string::npos) {
    return "write `name = value`, or start a comment with #";
  }
  if (line.find("\xE2\x80") != std::string::npos) {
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
  if (to_utf8(content, "UTF-8") != content) {
    throw InputError("is not in UTF-8: save it again as that");
  }
  try {
    return toml::parse(percent_encoded(content));
  } catch (const toml::parse_error& error) {
    const toml::source_index number = error.source().begin.line;
    const std::vector<std::string> lines = split(content, '\n');
    const std::string line = trimmed(lines[std::clamp<std::size_t>(number, 1, lines.size()) - 1]);
    constexpr std::size_t most_shown = 80;
    throw InputError("line ", number, ", `", line.substr(0, most_shown), "`, is not TOML (",
                     replaced(error.description(), "'%'", "a sign that needs quotes"), "): ", remedy_for(line));
  }
}

/// Bare if it is a number that reads back as the same word.
std::string value_text(const std::string& word) {
  const double number = to_number(word).value_or(0);
  constexpr double largest_bare = 1e15;
  if (std::abs(number) < largest_bare && Value{number}.word() == word) {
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
    ConfigEntry entry{percent_decoded(key.str()), key.source().begin.line};
    entry.value = value_of(value, entry);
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
