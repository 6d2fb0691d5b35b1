#include "io/output/redactor.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "data/support/words.hpp"

namespace osem {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr const char* removed = "[removed]";
constexpr std::string_view before_word = " \t\r\n,;('\"`=[";
constexpr std::string_view after_word = " \t\r\n,;)'\"`]";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_letter(char letter) { return letter >= 'a' && letter <= 'z'; }
bool is_number(std::string_view word) { return std::ranges::all_of(word, is_digit); }
/// Such as a slice's file called "12", which any count in a warning would match.
bool is_short_number(std::string_view word) { return word.size() < 4 && is_number(word); }

bool starts_word(std::string_view words, std::size_t place) {
  return place == 0 || before_word.find(words[place - 1]) != npos;
}

bool ends_word(std::string_view words, std::size_t place) {
  place = words.find_first_not_of(".:", place);
  return place == npos || after_word.find(words[place]) != npos;
}

/// "/additive", "Bq/ml" and "1/cm" are no paths.
bool looks_like_path(std::string_view word) {
  constexpr std::array endings{".dcm", ".ima", ".h5",   ".hdf5", ".nii", ".gz",  ".npy", ".hs",
                               ".hv",  ".h33", ".i33",  ".hdr",  ".img", ".raw", ".s",   ".v",
                               ".csv", ".txt", ".toml", ".html", ".png", ".h00", ".a00", ".cor"};
  const auto slashes = std::ranges::count(word, '/');
  return slashes > 1 || word.find('\\') != npos ||
         (slashes == 1 && word.find_first_of("._~") != npos && !word.starts_with("/lsf_") &&
          !word.starts_with("/slice_")) ||
         std::ranges::any_of(endings, [&](const char* ending) { return word.ends_with(ending); });
}

bool is_year(const std::string& digits) {
  return digits.size() == 4 && (digits.starts_with("19") || digits.starts_with("20"));
}

bool is_up_to(const std::string& digits, int highest) {
  return digits.size() <= 2 && is_number(digits) && std::stoi(digits) >= 1 && std::stoi(digits) <= highest;
}

/// 20240131, with or without a time; or a year before or after a month and a day, with anything between them.
bool looks_like_date(std::string_view word) {
  constexpr int months = 12;
  constexpr int days = 31;
  const auto is_day = [&](const std::string& one, const std::string& other) {
    return (is_up_to(one, months) && is_up_to(other, days)) || (is_up_to(one, days) && is_up_to(other, months));
  };
  const std::vector<std::string> parts = words_of(word);
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const std::string& part = parts[index];
    if ((part.size() == 8 || part.size() == 14) && is_year(part.substr(0, 4)) && is_up_to(part.substr(4, 2), months) &&
        is_up_to(part.substr(6, 2), days)) {
      return true;
    }
    if (index + 2 < parts.size() && ((is_year(part) && is_day(parts[index + 1], parts[index + 2])) ||
                                     (is_year(parts[index + 2]) && is_day(part, parts[index + 1])))) {
      return true;
    }
  }
  return false;
}

bool looks_like_uid(std::string_view word) {
  return std::ranges::count(word, '.') >= 3 && word.find_first_not_of("0123456789.") == npos;
}

/// The length of the word at `start`, if it could name someone; else 0.
std::size_t match_suspect(std::string_view lower, std::size_t start) {
  std::string_view word = lower.substr(start, lower.find_first_of(after_word, start) - start);
  word = word.substr(0, word.find_last_not_of(".:") + 1);
  return looks_like_path(word) || looks_like_date(word) || looks_like_uid(word) ? word.size() : 0;
}

bool identifies(std::string_view keyword) {
  constexpr std::array signs{"ID",          "Date",      "StudyTime", "StartTime",
                             "PatientName", "Physician", "Accession", "Description"};
  return std::ranges::any_of(signs, [&](const char* sign) { return keyword.find(sign) != npos; });
}

}  // namespace

Redactor::Redactor(std::span<const FilePath> files, std::span<const Exam> exams) {
  for (std::size_t index = 0; index < files.size(); ++index) {
    for (const std::string& name : {files[index].string(), printable(files[index].string())}) {
      add_file(name, text("[file ", index + 1, "]"));
    }
  }
  for (const Exam& exam : exams) {
    for (const std::string& value : {date_text(exam.start), time_text(exam.start), exam.frame_of_reference}) {
      add_value(value);
    }
    for (const auto& [keyword, value] : exam.dicom) {
      if (identifies(keyword)) {
        add_value(value);
      }
      for (const std::string& part : fields_of(keyword.ends_with("Name") && identifies(keyword) ? value : "", "^= ,")) {
        add_value(part);
      }
    }
  }
  // A series' files share their folders.
  const auto key = [](const Secret& secret) {
    return std::tuple(secret.words.size(), std::string_view(secret.words), secret.kind);
  };
  std::ranges::stable_sort(secrets_, std::greater{}, key);
  const auto same = [&](const Secret& one, const Secret& other) { return key(one) == key(other); };
  secrets_.erase(std::unique(secrets_.begin(), secrets_.end(), same), secrets_.end());
}

void Redactor::add_file(const FilePath& file, const std::string& stand_in) {
  std::error_code ignored;
  for (FilePath path : {file, file.lexically_normal(), std::filesystem::absolute(file, ignored).lexically_normal()}) {
    secrets_.push_back({Kind::file, lower_case(path.string()), stand_in});
    path = path.has_filename() ? path : path.parent_path();
    secrets_.push_back({Kind::file, lower_case(path.string()), stand_in});
    secrets_.push_back({Kind::file, lower_case(path.filename().string()), stand_in});
    for (path = path.parent_path(); path.has_filename(); path = path.parent_path()) {
      secrets_.push_back({Kind::folder, lower_case(path.string()), removed});
    }
  }
}

/// Shorter values would match ordinary words and numbers, and name nobody.
void Redactor::add_value(const std::string& value) {
  if (value.size() > 2 && !is_short_number(value)) {
    secrets_.push_back({Kind::value, lower_case(value), removed});
  }
}

std::size_t Redactor::match(const Secret& secret, std::string_view lower, std::size_t start) {
  const std::string& words = secret.words;
  if (words.empty() || !lower.substr(start).starts_with(words)) {
    return 0;
  }
  const std::size_t end = start + words.size();
  const char next = end < lower.size() ? lower[end] : ':';
  if (secret.kind == Kind::value) {
    const auto joins = [](char one, char other) {
      return (is_letter(one) && is_letter(other)) || (is_digit(one) && is_digit(other));
    };
    return joins(start > 0 ? lower[start - 1] : ' ', words.front()) || joins(words.back(), next) ? 0 : words.size();
  }
  if (!starts_word(lower, start)) {
    return 0;
  }
  if (next == '/' || (words.ends_with('/') && !ends_word(lower, end))) {
    // Something in the folder, whose name may have spaces. In a message, a colon ends it.
    return std::min(lower.size(), lower.find(": ", end)) - start;
  }
  const bool is_whole = is_short_number(words) ? start == 0 && next == ':' : ends_word(lower, end);
  return secret.kind == Kind::file && is_whole ? words.size() : 0;
}

std::string Redactor::operator()(std::string_view words) const {
  const std::string lower = lower_case(std::string(words));
  std::string result;
  for (std::size_t start = 0; start < words.size();) {
    std::size_t length = 0;
    const auto found = std::ranges::find_if(secrets_, [&](const Secret& secret) {
      length = match(secret, lower, start);
      return length > 0;
    });
    const std::size_t suspect = starts_word(lower, start) ? match_suspect(lower, start) : 0;
    if (suspect > length) {
      result += removed;
    } else if (length > 0) {
      result += found->stand_in;
    } else {
      result += words[start];
    }
    start += std::max({suspect, length, std::size_t{1}});
  }
  return result;
}

Attributes Redactor::operator()(const Attributes& settings) const {
  constexpr std::array left_out{"dicom_attributes",   "start_date",     "start_time",
                                "frame_of_reference", "command",        "config",
                                "input_checksums",    "injection_date", "injection_time"};
  Attributes result;
  for (const auto& [name, value] : settings) {
    if (std::ranges::find(left_out, name) != left_out.end()) {
      continue;
    }
    const auto* words = std::get_if<std::string>(&value);
    if (words == nullptr) {
      result[name] = value;
    } else {
      result[name] =
          name.ends_with("decay_to") && *words != "start" && *words != "injection" ? removed : (*this)(*words);
    }
  }
  return result;
}

}  // namespace osem
