// A subcommand: its help, its flags and what it does. Only command_line.cpp knows the parser behind them.
#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tools/flags/given_flag.hpp"

namespace osem {

enum class Exit { success = 0, failure = 1, bad_input = 2 };

struct Flag {
  std::string names;       ///< Such as "-o,--output"; with no dash, a positional argument.
  std::string value_name;  ///< Empty for a switch.
  std::string help;
  std::string group;
  std::function<void(std::string_view word)> set;
  /// Whether this word would name a file. Like `set`, it throws InputError if the word is bad.
  std::function<bool(std::string_view word)> is_path{};
  bool required = false;
  bool many = false;  ///< It takes one word or more, and `set` gets each in turn.
  bool recorded = true;

  /// For a flag that cannot change a bit of the result, and so is left out of an output's settings.
  Flag& unrecorded() {
    recorded = false;
    return *this;
  }

  /// Such as "--output" or "scan".
  [[nodiscard]] std::string long_name() const { return names.substr(names.find(',') + 1); }
  /// Such as "output" or "scan".
  [[nodiscard]] std::string key() const { return long_name().substr(names.starts_with('-') ? 2 : 0); }
};

class Flags {
 public:
  /// The heading in the help for the flags that are added next.
  void group(std::string heading) { group_ = std::move(heading); }

  /// When the flag is given, target = parse(its value). The target must outlive the parsing.
  template <class Target, class Value>
  Flag& add(const char* names, const char* value_name, Target& target, Value (*parse)(std::string_view),
            const char* help) {
    const auto set = [&target, parse](std::string_view word) { target = parse(word); };
    return flags_.emplace_back(Flag{names, value_name, help, group_, set, path_test(parse)});
  }

  /// The flag takes several words, and the value of each is appended to the target.
  template <class Value>
  Flag& add_many(const char* names, const char* value_name, std::vector<Value>& target,
                 Value (*parse)(std::string_view), const char* help) {
    const auto append = [&target, parse](std::string_view word) { target.push_back(parse(word)); };
    flags_.push_back({names, value_name, help, group_, append, path_test(parse)});
    flags_.back().many = true;
    return flags_.back();
  }

  Flag& add_switch(const char* names, bool& target, const char* help) {
    const auto turn_on = [&target] { target = true; };
    return add_action(names, turn_on, help);
  }

  /// A switch that calls a function.
  template <class Action>
  Flag& add_action(const char* names, Action action, const char* help) {
    return flags_.emplace_back(Flag{names, "", help, group_, [action](std::string_view /*word*/) { action(); }});
  }

  /// The recorded flags that are given will be listed there.
  void record_in(std::vector<GivenFlag>& given) { record_ = &given; }

  /// By its long name. It must have been added.
  Flag& find(const std::string& name) { return *std::ranges::find(flags_, name, &Flag::long_name); }

  [[nodiscard]] const std::vector<Flag>& all() const { return flags_; }
  [[nodiscard]] std::vector<GivenFlag>* record() const { return record_; }

 private:
  template <class Value>
  static bool holds_path(const Value& /*value*/) {
    return std::is_same_v<Value, std::filesystem::path>;
  }

  template <class... Values>
  static bool holds_path(const std::variant<Values...>& value) {
    return std::visit([](const auto& held) { return holds_path(held); }, value);
  }

  template <class Value>
  static bool holds_path(const std::vector<Value>& values) {
    return std::ranges::any_of(values, [](const Value& value) { return holds_path(value); });
  }

  template <class Value>
  static std::function<bool(std::string_view)> path_test(Value (*parse)(std::string_view)) {
    return [parse](std::string_view word) { return holds_path(parse(word)); };
  }

  std::vector<Flag> flags_;
  std::string group_ = "Options";
  std::vector<GivenFlag>* record_ = nullptr;
};

struct Help {
  std::string name;
  std::string summary;
  std::string example;
};

struct Command {
  Help help;
  Flags flags;
  std::function<Exit()> run;
};

/// The command owns one Options, which its flags fill in before it runs.
template <class Options>
Command make_command(Help help, void (*declare)(Flags&, Options&), Exit (*run)(const Options&)) {
  const auto options = std::make_shared<Options>();
  Flags flags;
  declare(flags, *options);
  return {std::move(help), std::move(flags), [options, run] { return run(*options); }};
}

}  // namespace osem
