#include "tools/flags/set_flags.hpp"

#include <algorithm>

#include "io/support/named_path.hpp"
#include "tools/flags/config.hpp"
#include "tools/flags/nearest_name.hpp"

namespace osem {
namespace {

bool has_parts(const Flag& flag) { return flag.value_name.find(',') != std::string::npos; }

std::string word_for(const Flag& flag, const Value& value) {
  return value.word(flag.value_name.starts_with("A:B")                   ? ':'
                    : flag.value_name.find("NXxNY") != std::string::npos ? 'x'
                                                                         : ',');
}

/// A value of several parts, such as LOW,UP, may name a file in each.
Value beside_config(const Flag& flag, const Value& value, const FilePath& config) {
  Value::List parts = has_parts(flag) ? value.parts() : Value::List{value};
  for (Value& part : parts) {
    part = flag.is_path(part) ? Value{named_path(config, part.word()).string()} : part;
  }
  return has_parts(flag) ? Value{parts} : parts.front();
}

/// One for each time that the flag would be typed.
Value::List values_of(const Flag& flag, const Value& given, const std::string& label) {
  const auto* list = given.get<Value::List>();
  if (list != nullptr && list->empty()) {
    throw InputError(label, " is an empty list: give it a value, or leave it out");
  }
  if (flag.many) {
    const Value::List all = list != nullptr ? *list : Value::List{given};
    return flag.regroup ? flag.regroup(all) : all;
  }
  const bool is_nested = list != nullptr && list->front().get<Value::List>() != nullptr;
  if (is_nested && list->size() > 1) {
    throw InputError(label, " has ", list->size(), " values: give one, as ", flag.value_name);
  }
  return {list != nullptr && list->size() == 1 ? list->front() : given};
}

/// `label` is what an error calls the flag. Relative paths in a config file start at its folder.
/// Returns nothing for a switch that is off.
std::optional<GivenFlag> set_flag(const Flag& flag, const Value& given, const std::string& label,
                                  const std::optional<FilePath>& config) {
  const bool* truth = given.get<bool>();
  if (flag.value_name.empty() != (truth != nullptr)) {
    throw InputError(label, " is '", given.word(), "': give ",
                     truth != nullptr ? flag.value_name + ", or remove it" : "true or false, without quotes");
  }
  if (truth != nullptr && !*truth) {
    return std::nullopt;
  }
  GivenFlag record{flag.key()};
  if (truth != nullptr) {
    flag.set(given, 0, 1);
    return record;
  }
  const Value::List values = values_of(flag, given, label);
  for (std::size_t index = 0; index < values.size(); ++index) {
    Value value = values[index];
    try {
      const bool is_path = flag.is_path(value);
      record.is_path |= is_path;
      value = is_path && config ? beside_config(flag, value, *config) : value;
    } catch (const InputError& error) {
      throw InputError(label, " is '", word_for(flag, value), "': ", error.what());
    }
    flag.set(value, index, values.size());
    record.words.push_back(word_for(flag, value));
  }
  return record;
}

const Flag* find_flag(const Command& command, const std::string& key) {
  const std::vector<Flag>& flags = command.flags.all();
  const auto found = std::ranges::find(flags, key, &Flag::key);
  return found == flags.end() ? nullptr : &*found;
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

/// By each flag's key.
std::map<std::string, ConfigEntry> entries_for(const Command& command, const FilePath& config) {
  std::map<std::string, ConfigEntry> entries;
  for (const ConfigEntry& entry : read_config(config)) {
    if (const auto [first, is_new] = entries.emplace(flag_for(command, entry).key(), entry); !is_new) {
      throw InputError("line ", entry.line, ": ", entry.key, " is also in line ", first->second.line, ": remove one");
    }
  }
  return entries;
}

}  // namespace

void set_flags(const Command& command, const Values& given, const std::optional<FilePath>& config) {
  auto entries = config ? about_file(*config, [&] { return entries_for(command, *config); })
                        : std::map<std::string, ConfigEntry>();
  if (given.contains("quiet") || given.contains("verbose")) {
    entries.erase("quiet");
    entries.erase("verbose");
  }
  for (const Flag& flag : command.flags.all()) {
    std::optional<GivenFlag> record;
    if (const auto typed = given.find(flag.key()); typed != given.end()) {
      record = set_flag(flag, typed->second, flag.long_name(), std::nullopt);
    } else if (const auto entry = entries.find(flag.key()); entry != entries.end() && config) {
      const auto& [key, line, value] = entry->second;
      record = set_flag(flag, value, text(config->string(), ": line ", line, ": ", key), config);
    } else if (flag.required) {
      throw InputError(flag.long_name(), " is required: give it on the command line, or as `", flag.key(),
                       " = \"...\"` in the config file");
    }
    if (record && flag.recorded && command.flags.record() != nullptr) {
      command.flags.record()->push_back(*record);
    }
  }
}

}  // namespace osem
