// The only file that includes CLI11, which is slow to compile.
#include "tools/flags/command_line.hpp"

#include <CLI/CLI.hpp>
#include <iostream>

#include "data/support/error.hpp"
#include "tools/flags/completion.hpp"
#include "tools/flags/nearest_name.hpp"
#include "tools/flags/set_flags.hpp"
#include "tools/support/log.hpp"
#include "tools/support/version.hpp"

namespace osem {
namespace {

/// What the command line holds, before any flag is set.
struct Typed {
  Values flags;
  std::optional<FilePath> config;
};

void add_flag(CLI::App& parser, const Flag& flag, Typed& typed) {
  const auto keep_all = [&](const std::vector<std::string>& words) {
    Value::List values;
    for (const std::string& word : words) {
      values.push_back({word});
    }
    typed.flags[flag.key()] = {std::move(values)};
  };
  const auto keep_one = [keep_all](const std::string& word) { keep_all({word}); };
  if (flag.value_name.empty()) {
    const auto keep_none = [&] { typed.flags[flag.key()] = {true}; };
    parser.add_flag_callback(flag.names, keep_none, flag.help)->group(flag.group);
    return;
  }
  CLI::Option* option = flag.many
                            ? parser.add_option_function<std::vector<std::string>>(flag.names, keep_all, flag.help)
                            : parser.add_option_function<std::string>(flag.names, keep_one, flag.help);
  if (flag.many && flag.names.starts_with('-')) {
    option->allow_extra_args(false);  // It is repeated for each word, so that a scan may follow it.
  }
  option->type_name(flag.value_name)->group(flag.group)->required(flag.required);
}

void add_config_flag(CLI::App& parser, Typed& typed) {
  const auto keep = [&](const std::string& word) {
    if (word.empty()) {
      throw InputError("--config is '': give a file's name");
    }
    typed.config = word;
    // The file may hold them. set_flags() checks.
    for (CLI::Option* option : parser.get_options()) {
      option->required(false);
    }
  };
  parser.add_option_function<std::string>("--config", keep, "Flags as `name = value`; the command line wins")
      ->type_name("FILE.toml");
}

/// The command, with the flags that all commands have.
Command with_logging(Command command) {
  command.flags.group("Logging");
  command.flags
      .add_action("-q,--quiet", std::bind_front(log::show_from, Level::warning), "Log only warnings and errors")
      .unrecorded();
  command.flags
      .add_action("-v,--verbose", std::bind_front(log::show_from, Level::detail),
                  "Log more, such as timings and likelihoods")
      .unrecorded();
  return command;
}

/// Prints the footer as it is. Newer versions of CLI11 would wrap an example, which could then not be pasted.
class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_footer(const CLI::App* /*parser*/) const override { return {}; }
  std::string make_help(const CLI::App* parser, std::string name, CLI::AppFormatMode mode) const override {
    std::string help = Formatter::make_help(parser, std::move(name), mode);
    help.erase(help.find_last_not_of('\n') + 1);
    return help + "\n\n" + parser->get_footer() + '\n';
  }
};

void add_command(CLI::App& program, const Command& command, Typed& typed) {
  CLI::App& parser = *program.add_subcommand(command.help.name, command.help.summary);
  parser.group("Commands")->footer("Example:\n  " + command.help.example);
  add_config_flag(parser, typed);
  for (const Flag& flag : command.flags.all()) {
    add_flag(parser, flag, typed);
  }
  parser.get_option("--quiet")->excludes("--verbose");
}

/// Says what to do about a word that is none of the names.
std::string remedy(const std::string& word, const std::vector<std::string>& names, const std::string& command) {
  const NearestName nearest = nearest_name(word, names);
  return text(nearest.is_close ? text("try ", nearest.name, ", or ") : "", "see `", command, " --help`");
}

/// A misspelt flag is the likelier cause of a missing one, so it is named first.
[[noreturn]] void fail_usage(const CLI::App& program, const CLI::ParseError& error) {
  const std::vector<CLI::App*> chosen = program.get_subcommands();
  const std::vector<std::string> unknown = program.remaining(true);
  const std::string command = chosen.empty() ? "osem" : "osem " + chosen.front()->get_name();
  if (unknown.empty()) {
    throw InputError(error.what(), ": see `", command, " --help`");
  }
  const std::string& word = unknown.front();
  std::vector<std::string> names;
  if (chosen.empty()) {
    for (const CLI::App* parser : program.get_subcommands({})) {
      names.push_back(parser->get_name());
    }
    throw InputError("'", word, "' is not a command: ", remedy(word, names, command));
  }
  for (const CLI::Option* option : chosen.front()->get_options()) {
    if (option->nonpositional() && word.starts_with('-')) {
      names.push_back(option->get_name());
    }
  }
  throw InputError(command, " does not take '", word, "': ", remedy(word.substr(0, word.find('=')), names, command));
}

}  // namespace

Exit run_command_line(const std::vector<Command>& commands, int argc, const char* const* argv) {
  constexpr std::size_t help_column = 34;
  CLI::App program("OS-EM reconstruction for emission tomography", "osem");
  program.formatter(std::make_shared<HelpFormatter>());
  program.get_formatter()->column_width(help_column);
  program.set_version_flag("--version", version_text());
  program.require_subcommand(0, 1);
  std::vector<Command> completed(commands.size());
  std::ranges::transform(commands, completed.begin(), with_logging);
  completed.push_back(with_logging(completion_command(completed)));
  Typed typed;
  for (const Command& command : completed) {
    add_command(program, command, typed);
  }
  program.footer("Start with `osem demo`. `osem COMMAND --help` lists a command's flags, with an example.");
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    program.exit(request);
    return Exit::success;
  } catch (const CLI::ParseError& error) {
    fail_usage(program, error);
  }
  for (const Command& command : completed) {
    if (program.got_subcommand(command.help.name)) {
      set_flags(command, typed.flags, typed.config);
      return command.run();
    }
  }
  std::cerr << program.help();
  return Exit::bad_input;
}

}  // namespace osem
