// Small work on text. Only ASCII letters have a case, whatever the locale.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace osem {

std::string lower_case(std::string_view words);

/// Without spaces, tabs, line breaks and zero bytes at its ends.
std::string trimmed(std::string_view words);

std::string replaced(std::string_view words, std::string_view old_part, std::string_view new_part);

/// There is always at least one part.
std::vector<std::string> split(std::string_view words, char separator);
/// The parts between any of the separators, without those that are empty.
std::vector<std::string> fields_of(std::string_view words, std::string_view separators);
std::string joined(std::span<const std::string> parts, std::string_view separator);

/// Nothing unless all of the text is one finite number.
std::optional<double> to_number(std::string_view word);

/// Each run of letters, in lower case, and each run of digits: "Tc99m_EM" gives tc, 99, m, em.
std::vector<std::string> words_of(std::string_view name);

/// Control characters become escapes such as \x0a, so that text from a file can neither break a line nor command a
/// terminal.
std::string printable(std::string_view words);

}  // namespace osem
