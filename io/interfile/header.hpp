// The lines of an Interfile header, each `key := value`. Errors are InputError, without the file's name.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/attributes.hpp"
#include "io/support/text_file.hpp"

namespace osem::interfile {

inline constexpr double mm_per_cm = 10;

/// In lower case, and without the spaces, tabs, underscores and `!` that the standard ignores.
std::string plain(std::string_view words);
/// A text file's lines, whatever their endings, from UTF-8 or UTF-16. It reads at most `most_bytes`.
std::vector<std::string> read_lines(const InputFile& file, Index most_bytes);

/// Starts the comments in which osem keeps what Interfile has no key for.
inline constexpr std::string_view own_prefix = ";# osem ";

struct Entry {
  std::string key;   ///< Plain. That of a comment starts with ";", as SIMIND's ";#" do.
  std::string name;  ///< The key as it was written.
  std::string value;
  bool is_malformed = false;  ///< It has a bare `=`, which is an error only if the key is asked for.

  /// One number or several, with or without braces.
  [[nodiscard]] std::vector<double> numbers() const;
};

class Header {
 public:
  /// A key as the standard spells it, then others to try if it has no value.
  using Keys = std::initializer_list<std::string_view>;

  explicit Header(FilePath file);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  /// Each time that the key is given, with a value or without.
  [[nodiscard]] std::vector<Entry> all(std::string_view key) const;

  /// The first value; empty if there is none.
  [[nodiscard]] std::string value(Keys keys) const;
  [[nodiscard]] std::string word(Keys keys) const { return plain(value(keys)); }
  [[nodiscard]] bool has(Keys keys) const { return !value(keys).empty(); }

  /// The first entry with a value whose key is one of these, but for a leading % or a unit in brackets.
  [[nodiscard]] const Entry* find_in_any_unit(Keys keys) const;

  /// These throw if the key is repeated with another value.
  [[nodiscard]] std::vector<double> numbers(Keys keys) const;
  [[nodiscard]] std::optional<double> number(Keys keys) const;
  [[nodiscard]] std::optional<double> length(Keys keys) const;
  /// A whole number from `least`. Without a fallback, the key is required.
  [[nodiscard]] Index whole(Keys keys, std::optional<Index> fallback = {}, Index least = 1) const;

  /// Where a file that the header names is. It may not exist. Throws InputError if it is out of bounds.
  [[nodiscard]] FilePath locate(const std::string& name) const;
  /// What is in osem's own comments.
  [[nodiscard]] Attributes own_attributes() const;

 private:
  [[nodiscard]] const Entry* find(Keys keys) const;

  FilePath file_;
  std::vector<Entry> entries_;
};

}  // namespace osem::interfile
