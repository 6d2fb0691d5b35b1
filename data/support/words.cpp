#include "data/support/words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

#include "data/support/error.hpp"

namespace osem {

TextPart::TextPart(double number) : words(fmt::format("{:g}", number)) {}

std::string lower_case(std::string_view words) {
  std::string lower(words);
  for (char& letter : lower) {
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return lower;
}

std::string trimmed(std::string_view words) {
  constexpr std::string_view blanks(" \t\n\0", 4);
  words.remove_prefix(std::min(words.find_first_not_of(blanks), words.size()));
  return std::string(words.substr(0, words.find_last_not_of(blanks) + 1));
}

std::string replaced(std::string_view words, std::string_view old_part, std::string_view new_part) {
  std::string result;
  for (std::size_t at = 0; (at = words.find(old_part)) != std::string::npos;
       words.remove_prefix(at + old_part.size())) {
    result.append(words.substr(0, at)).append(new_part);
  }
  return result.append(words);
}

std::vector<std::string> split(std::string_view words, char separator) {
  std::vector<std::string> parts;
  for (std::size_t end = 0; (end = words.find(separator)) != std::string_view::npos; words.remove_prefix(end + 1)) {
    parts.emplace_back(words.substr(0, end));
  }
  parts.emplace_back(words);
  return parts;
}

std::vector<std::string> fields_of(std::string_view words, std::string_view separators) {
  std::vector<std::string> fields;
  for (std::size_t begin = 0; (begin = words.find_first_not_of(separators, begin)) != std::string_view::npos;) {
    begin += fields.emplace_back(words.substr(begin, words.find_first_of(separators, begin) - begin)).size();
  }
  return fields;
}

std::optional<double> to_number(std::string_view word) {
  word.remove_prefix(word.starts_with('+') ? 1 : 0);
  double number = 0;
  const char* last = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), last, number);
  return error == std::errc{} && stop == last && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::string joined(std::span<const std::string> parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::vector<std::string> words_of(std::string_view name) {
  enum class Kind { other, letter, digit };
  std::vector<std::string> words;
  Kind previous = Kind::other;
  for (const char letter : lower_case(name)) {
    const Kind kind =
        letter >= 'a' && letter <= 'z' ? Kind::letter : (letter >= '0' && letter <= '9' ? Kind::digit : Kind::other);
    if (kind != Kind::other) {
      if (kind != previous) {
        words.emplace_back();
      }
      words.back() += letter;
    }
    previous = kind;
  }
  return words;
}

std::string printable(std::string_view words) {
  std::string line;
  for (const char letter : words) {
    const auto code = static_cast<unsigned char>(letter);
    line += code < ' ' || code == '\x7f' ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  return line;
}

}  // namespace osem
