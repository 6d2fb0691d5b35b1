#include "io/dicom/character_set.hpp"

#include <algorithm>
#include <array>

#include "io/support/text_file.hpp"

namespace osem::dicom {
namespace {

constexpr char escape = '\x1B';

struct CharacterSet {
  std::string_view term;      ///< How its name in Specific Character Set ends.
  std::string_view sequence;  ///< What follows the escape that switches to it.
  const char* encoding;       ///< iconv's name.
};

/// iconv reads the escape sequence of this one itself.
constexpr const char* kanji = "ISO-2022-JP-2";

// From PS3.3, C.12.1.1.2.
constexpr std::array<CharacterSet, 21> character_sets{
    {{" 100", "-A", "ISO-8859-1"}, {" 6", "(B", "ISO-8859-1"},    {" 101", "-B", "ISO-8859-2"},
     {" 109", "-C", "ISO-8859-3"}, {" 110", "-D", "ISO-8859-4"},  {" 144", "-L", "ISO-8859-5"},
     {" 127", "-G", "ISO-8859-6"}, {" 126", "-F", "ISO-8859-7"},  {" 138", "-H", "ISO-8859-8"},
     {" 148", "-M", "ISO-8859-9"}, {" 203", "-b", "ISO-8859-15"}, {" 166", "-T", "TIS-620"},
     {" 13", ")I", "CP932"},       {" 14", "(J", "CP932"},        {" 87", "$B", kanji},
     {" 159", "$(D", kanji},       {" 149", "$)C", "EUC-KR"},     {" 58", "$)A", "GB2312"},
     {" 192", "%G", "UTF-8"},      {"GB18030", "", "GB18030"},    {"GBK", "", "GBK"}}};

template <class Matches>
const CharacterSet& find_set(Matches matches, const CharacterSet& otherwise) {
  const auto* found = std::ranges::find_if(character_sets, matches);
  return found == character_sets.end() ? otherwise : *found;
}

}  // namespace

bool is_ascii(std::string_view stored) {
  return std::ranges::all_of(stored, [](unsigned char byte) { return byte < 0x80 && byte != escape; });
}

std::string decoded(std::string_view stored, std::string_view declared) {
  const std::string_view first_term = declared.substr(0, declared.find('\\'));
  const CharacterSet& first =
      find_set([&](const CharacterSet& set) { return first_term.ends_with(set.term); }, character_sets.front());
  std::string result;
  while (!stored.empty()) {
    std::string_view run = stored.substr(0, stored.find(escape, 1));
    stored.remove_prefix(run.size());
    const auto is_called = [&](const CharacterSet& set) {
      return run.front() == escape && !set.sequence.empty() && run.substr(1).starts_with(set.sequence);
    };
    const CharacterSet& set = find_set(is_called, first);
    if (is_called(set) && set.encoding != kanji) {
      run.remove_prefix(1 + set.sequence.size());
    }
    // A return to ASCII leaves the first set's upper half in force.
    result += to_utf8(std::string(run), set.sequence == "(B" ? first.encoding : set.encoding);
  }
  return replaced(result, replacement_character, "");
}

}  // namespace osem::dicom
