#include "tools/flags/set_flags.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "data/support/words.hpp"
#include "io/support/named_path.hpp"
#include "tools/flags/config.hpp"
#include "tools/flags/nearest_name.hpp"
#include "tools/flags/values.hpp"

namespace osem {
namespace {

/// A value of several parts, such as LOW,UP, may name a file in each.
std::string beside_config(const Flag& flag, std::string_view word, const FilePath& config) {
  std::vector<std::string> parts;
  for (const std::string_view part :
       flag.value_name.find(',') != std::string::npos ? split(word, ',') : std::vector{std::string(word)}) {
    parts.push_back(flag.is_path(part) ? named_path(config, std::string(part)).string() : std::string(part));
  }
  return joined(parts, ",");
}

/// The flags that have been set, by key.
using Given = std::map<std::string, GivenFlag>;

const Flag* find_flag(const Command& command, const std::string& key) {
  const std::vector<Flag>& flags = command.flags.all();
  const auto found = std::ranges::find(flags, key, &Flag::key);
  return found == flags.end() ? nullptr : &*found;
}

/// `label` is what an error calls the flag. Relative paths in a config file start at its folder.
GivenFlag set_flag(const Flag& flag, const std::vector<std::string>& words, const std::string& label,
                   const std::optional<FilePath>& config) {
  GivenFlag given{flag.key()};
  if (flag.value_name.empty()) {
    flag.set({});
    return given;
  }
  for (const std::string& word : words) {
    try {
      given.is_path = flag.is_path && flag.is_path(word);
      given.words.push_back(given.is_path && config ? beside_config(flag, word, *config) : word);
      flag.set(given.words.back());
    } catch (const InputError& error) {
      throw InputError(label, " is '", word, "': ", error.what());
    }
  }
  return given;
}

const Flag& flag_for(const Command& command, const ConfigEntry& entry) {
  const std::string plain = plain_name(entry.key);
  const std::string key = plain.substr(plain.starts_with("--") ? 2 : 0);
  if (const Flag* flag = find_flag(command, key)) {
    return *flag;
  }
  if (key == "config") {
    throw InputError("line ", entry.line, ": a config file cannot name another: copy that one's lines into it");
  }
  std::vector<std::string> keys(command.flags.all().size());
  std::ranges::transform(command.flags.all(), keys.begin(), &Flag::key);
  throw InputError("line ", entry.line, ": osem ", command.help.name, " has no key '", entry.key, "': the nearest is '",
                   nearest_name(key, keys).name, "'");
}

bool is_whole_value(const Flag& flag, const std::string& word) {
  try {
    std::ignore = flag.is_path && flag.is_path(word);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

bool has_comma(const std::string& word) { return word.find(',') != std::string::npos; }

/// Whether the command line, or else the file, names several photopeaks.
bool has_several_peaks(const std::vector<GivenFlag>& typed, const std::vector<ConfigEntry>& entries) {
  const auto on_line = std::ranges::find(typed, "window", &GivenFlag::name);
  if (on_line != typed.end()) {
    return has_comma(joined(on_line->words, ","));
  }
  return std::ranges::any_of(entries, [](const ConfigEntry& entry) {
    return plain_name(entry.key).ends_with("window") && has_comma(joined(entry.words, ","));
  });
}

/// A list is the words of a flag that takes many, or the parts of one value with commas. Where it could be either, as
/// in `scatter-windows = [3, 4]`, it has a word for each photopeak if there are several.
std::vector<std::string> words_for(const Flag& flag, const ConfigEntry& entry, const std::string& label,
                                   bool several_peaks) {
  if (entry.words.empty()) {
    throw InputError(label, " is an empty list: give it a value, or remove it");
  }
  if (flag.value_name.empty() != entry.truth.has_value()) {
    throw InputError(label, " is '", entry.words.front(), "': give ",
                     entry.truth ? flag.value_name + ", or remove it" : "true or false, without quotes");
  }
  if (entry.is_nested && !flag.many && entry.words.size() > 1) {
    throw InputError(label, " has ", entry.words.size(), " values: give one, as ", flag.value_name);
  }
  const bool may_be_parts =
      !entry.is_nested && has_comma(flag.value_name) && std::ranges::none_of(entry.words, has_comma);
  const auto is_whole = [&](const std::string& word) { return is_whole_value(flag, word); };
  if (flag.many && (!may_be_parts || (several_peaks && std::ranges::all_of(entry.words, is_whole)))) {
    return entry.words;
  }
  return {joined(entry.words, ",")};
}

Given set_from_config(const Command& command, const FilePath& config, const std::vector<GivenFlag>& typed) {
  Given given;
  std::map<std::string, Index> lines;
  const std::vector<ConfigEntry> entries = read_config(config);
  const bool several_peaks = has_several_peaks(typed, entries);
  for (const ConfigEntry& entry : entries) {
    const Flag& flag = flag_for(command, entry);
    const std::string label = text("line ", entry.line, ": ", entry.key);
    if (const auto [first, is_new] = lines.emplace(flag.key(), entry.line); !is_new) {
      throw InputError(label, " is also in line ", first->second, ": remove one");
    }
    const std::vector<std::string> words = words_for(flag, entry, label, several_peaks);
    if (entry.truth.value_or(true) && std::ranges::count(typed, flag.key(), &GivenFlag::name) == 0) {
      given[flag.key()] = set_flag(flag, words, label, config);
    }
  }
  return given;
}

}  // namespace

void set_flags(const Command& command, const std::vector<GivenFlag>& typed, const std::optional<FilePath>& config) {
  // The file goes first, so that a typed --verbose replaces its `quiet`.
  Given given = config ? about_file(*config, [&] { return set_from_config(command, *config, typed); }) : Given{};
  for (const Flag& flag : command.flags.all()) {
    if (const auto words = std::ranges::find(typed, flag.key(), &GivenFlag::name); words != typed.end()) {
      given[flag.key()] = set_flag(flag, words->words, flag.long_name(), std::nullopt);
    }
    if (!given.contains(flag.key())) {
      if (flag.required) {
        throw InputError(flag.long_name(), " is required: give it on the command line, or as `", flag.key(),
                         " = \"...\"` in the config file");
      }
    } else if (flag.recorded && command.flags.record() != nullptr) {
      command.flags.record()->push_back(given[flag.key()]);
    }
  }
}

}  // namespace osem
