// A subcommand: its help, its flags and what it does. Only command_line.cpp knows the parser behind them.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tools/flags/values.hpp"
#include "tools/support/failure.hpp"

namespace osem {

struct Flag {
  std::string names;       ///< Such as "-o,--output"; with no dash, a positional argument.
  std::string value_name;  ///< Empty for a switch.
  std::string help;
  std::string group;
  /// Gets each of the flag's values, and its place among them. Throws InputError if it is bad.
  std::function<void(const Value& value, std::size_t index, std::size_t count)> set;
  /// Whether this value would name a file. Like `set`, it throws InputError if the value is bad.
  std::function<bool(const Value& value)> is_path{};
  /// For a flag that takes many, where a list could be either: its values, and not the parts of one.
  std::function<Value::List(const Value::List& given)> regroup{};
  bool required = false;
  bool many = false;  ///< It may be given several times.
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
  template <class Target, class Parsed>
  Flag& add(const char* names, const char* value_name, Target& target, Parsed (*parse)(const Value&),
            const char* help) {
    return add_each(names, value_name, parse, help,
                    [&target](Parsed own, auto... /*place*/) { target = std::move(own); });
  }

  /// Calls take(parse(a value), its index, their count) for each.
  template <class Parsed, class Take>
  Flag& add_each(const char* names, const char* value_name, Parsed (*parse)(const Value&), const char* help,
                 Take take) {
    const auto set = [parse, take](const Value& value, std::size_t index, std::size_t count) {
      take(parse(value), index, count);
    };
    return flags_.emplace_back(
        Flag{names, value_name, help, group_, set, [parse](const Value& value) { return holds_path(parse(value)); }});
  }

  Flag& add_switch(const char* names, bool& target, const char* help) {
    const auto turn_on = [&target] { target = true; };
    return add_action(names, turn_on, help);
  }

  /// A switch that calls a function.
  template <class Action>
  Flag& add_action(const char* names, Action action, const char* help) {
    return flags_.emplace_back(Flag{names, "", help, group_, [action](const auto&... /*value*/) { action(); }});
  }

  /// The recorded flags that are given will be listed there.
  void record_in(std::vector<GivenFlag>& given) { record_ = &given; }

  /// By its long name. It must have been added.
  Flag& find(const std::string& name) { return *std::ranges::find(flags_, name, &Flag::long_name); }

  [[nodiscard]] const std::vector<Flag>& all() const { return flags_; }
  [[nodiscard]] std::vector<GivenFlag>* record() const { return record_; }

 private:
  template <class Parsed>
  static bool holds_path(const Parsed& own) {
    if constexpr (std::is_same_v<Parsed, FilePath> || requires { own.is_file; }) {
      return true;
    } else if constexpr (requires { own.valueless_by_exception(); }) {
      return std::visit([](const auto& held) { return holds_path(held); }, own);
    } else if constexpr (std::is_same_v<Parsed, std::vector<ScatterWindow>>) {
      return std::ranges::any_of(own, holds_path<ScatterWindow>);
    } else {
      return false;
    }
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
