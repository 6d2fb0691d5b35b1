#include "io/interfile/header.hpp"

#include <algorithm>
#include <cmath>

#include "data/metadata.hpp"
#include "data/support/limits.hpp"
#include "data/support/words.hpp"
#include "io/interfile/interfile.hpp"
#include "io/support/linked_file.hpp"

namespace osem::interfile {
namespace {

bool is_binary(std::string_view line) { return line.find('\0') != std::string::npos; }

std::optional<Entry> parse_line(const std::string& line) {
  // Old versions of GATE put a space within the sign.
  const std::size_t equals = line.find(":=") != std::string::npos ? line.find(":=") + 1 : line.find('=');
  if (equals == std::string::npos) {
    return std::nullopt;
  }
  std::string name = trimmed(line.substr(0, equals));
  const bool has_colon = name.ends_with(':');
  if (!has_colon && line.find_first_of(";#=") == 0) {
    return std::nullopt;
  }
  name = trimmed(name.substr(0, name.size() - (has_colon ? 1 : 0)));
  Entry entry{plain(name), name, line.substr(equals + 1), !has_colon};
  if (!entry.key.starts_with(plain(own_prefix))) {
    // A semicolon starts a comment, unless it is within a file's name.
    const std::size_t comment =
        entry.key.ends_with("file") ? std::min(entry.value.find(" ;"), entry.value.find("\t;")) : entry.value.find(';');
    entry.value = entry.value.substr(0, comment);
  }
  entry.value = trimmed(entry.value);
  return entry;
}

const Entry& well_formed(const Entry& entry) {
  if (entry.is_malformed) {
    throw InputError("the line of `", entry.name, "` has no `:=`: mend it, or start it with `;`");
  }
  return entry;
}

/// Its last part in any letter case, as files from Windows need.
std::optional<FilePath> find_in(const FilePath& folder, const FilePath& name) {
  std::error_code error;
  if (exists(folder / name, error)) {
    return folder / name;
  }
  for (std::filesystem::directory_iterator entry(folder / "." / name.parent_path(), error);
       !error && entry != end(entry); entry.increment(error)) {
    if (lower_case(entry->path().filename().string()) == lower_case(name.filename().string())) {
      return entry->path();
    }
  }
  return std::nullopt;
}

}  // namespace

std::string plain(std::string_view words) {
  std::string letters = lower_case(std::string(words));
  std::erase_if(letters, [](char letter) { return letter == ' ' || letter == '\t' || letter == '_' || letter == '!'; });
  return replaced(letters, "center", "centre");
}

std::vector<std::string> read_lines(const InputFile& file, Index most_bytes) {
  std::vector<std::string> lines = split(read_text_start(file, most_bytes), '\n');
  std::ranges::transform(lines, lines.begin(),
                         [](const std::string& line) { return is_binary(line) ? line : trimmed(line); });
  std::erase(lines, "");
  return lines;
}

std::vector<double> Entry::numbers() const {
  std::vector<double> found;
  for (const std::string& word : fields_of(value, " \t,{}")) {
    const std::optional<double> number = to_number(word);
    if (!number) {
      throw InputError("`", name, "` holds '", word, "': it must be a number");
    }
    found.push_back(*number);
  }
  return found;
}

bool is_interfile(const InputFile& file) {
  constexpr Index first_bytes = 8192;
  for (const std::string& line : read_lines(file, first_bytes)) {
    // Some DICOM files hold a header within them.
    if (is_binary(line) || plain(line).starts_with("interfile:=")) {
      return !is_binary(line);
    }
  }
  return false;
}

Header::Header(FilePath file) : file_(std::move(file)) {
  const InputFile opened(file_);
  std::string line;
  for (const std::string& part : read_lines(opened, limits::header_bytes)) {
    line += part;
    if (line.ends_with('\\') && !line.starts_with(';')) {  // STIR's way to go on in the next line.
      line.pop_back();
      continue;
    }
    if (plain(line).starts_with("endofinterfile")) {
      return;
    }
    if (is_binary(line)) {
      throw InputError("has a zero byte within its text: the header is damaged, so copy or export it again");
    }
    if (const std::optional<Entry> entry = parse_line(line)) {
      entries_.push_back(*entry);
    }
    line.clear();
  }
  if (opened.size() > limits::header_bytes) {
    throw InputError("has no `!END OF INTERFILE` in its first ", limits::header_bytes >> 20, " MB: add that line");
  }
}

std::vector<Entry> Header::all(std::string_view key) const {
  std::vector<Entry> found;
  std::ranges::copy_if(entries_, std::back_inserter(found),
                       [wanted = plain(key)](const Entry& entry) { return entry.key == wanted; });
  std::ranges::for_each(found, well_formed);
  return found;
}

const Entry* Header::find(Keys keys) const {
  for (const std::string_view key : keys) {
    const auto found = std::ranges::find_if(
        entries_, [wanted = plain(key)](const Entry& entry) { return entry.key == wanted && !entry.value.empty(); });
    if (found != entries_.end()) {
      return &well_formed(*found);
    }
  }
  return nullptr;
}

const Entry* Header::find_in_any_unit(Keys keys) const {
  for (const std::string_view key : keys) {
    const std::string wanted = plain(key);
    for (const Entry& entry : entries_) {
      const std::string bare = entry.key.substr(0, entry.key.find('('));
      if ((bare == wanted || bare == "%" + wanted) && !entry.value.empty()) {
        return &well_formed(entry);
      }
    }
  }
  return nullptr;
}

std::string Header::value(Keys keys) const {
  const Entry* entry = find(keys);
  return entry != nullptr ? entry->value : "";
}

std::vector<double> Header::numbers(Keys keys) const {
  const Entry* first = find(keys);
  if (first == nullptr) {
    return {};
  }
  std::vector<double> found = first->numbers();
  for (const Entry& entry : all(first->key)) {
    if (!entry.value.empty() && entry.numbers() != found) {
      throw InputError("`", entry.name, "` is both ", first->value, " and ", entry.value,
                       ": osem needs one value for the whole file");
    }
  }
  return found;
}

std::optional<double> Header::number(Keys keys) const {
  const std::vector<double> found = numbers(keys);
  if (found.size() > 1) {
    throw InputError("`", find(keys)->name, "` is '", value(keys),
                     "': it must be one number, with a point for decimals");
  }
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

std::optional<double> Header::length(Keys keys) const {
  const std::optional<double> found = number(keys);
  if (found && *found <= 0) {
    throw InputError("`", find(keys)->name, "` is ", *found, ": make it positive");
  }
  return found;
}

Index Header::whole(Keys keys, std::optional<Index> fallback, Index least) const {
  const std::optional<double> found = number(keys);
  if (!found) {
    if (!fallback) {
      throw InputError("has no value for `", *keys.begin(), "`: add it");
    }
    return *fallback;
  }
  constexpr double largest = 1e15;
  if (*found < static_cast<double>(least) || *found > largest || *found != std::floor(*found)) {
    throw InputError("`", find(keys)->name, "` is ", value(keys), ": it must be a whole number from ", least);
  }
  return static_cast<Index>(*found);
}

FilePath Header::locate(const std::string& name) const {
  std::string path =
      name.size() > 2 && name.front() == '"' && name.back() == '"' ? name.substr(1, name.size() - 2) : name;
  std::ranges::replace(path, '\\', '/');
  std::optional<FilePath> out_of_reach;
  // The header may name the folder in which it was first written. A copy of both files then uses its own data.
  for (const FilePath& wanted : {FilePath(name), FilePath(path), FilePath(path).filename()}) {
    for (const FilePath& folder : folders_of(file_)) {
      const std::optional<FilePath> found = find_in(folder, wanted);
      if (found && wanted.is_absolute() && !is_within_reach(file_, *found)) {
        out_of_reach = found;
      } else if (found) {
        check_linked_file(file_, *found);
        return *found;
      }
    }
  }
  FilePath missing = out_of_reach.value_or(file_.parent_path() / path);
  check_linked_file(file_, missing);
  return missing;
}

Attributes Header::own_attributes() const {
  Attributes attributes;
  for (const Entry& entry : entries_) {
    if (const std::string name = lower_case(entry.name); name.starts_with(own_prefix)) {
      attributes[name.substr(own_prefix.size())] = parse_attribute(entry.value);
    }
  }
  return attributes;
}

}  // namespace osem::interfile
