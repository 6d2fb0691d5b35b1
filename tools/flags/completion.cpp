#include "tools/flags/completion.hpp"

#include <cctype>
#include <iostream>

#include "data/physics/collimator.hpp"
#include "data/support/error.hpp"

namespace osem {
namespace {

using Words = std::vector<std::string>;

/// A flag, as a shell needs to know it.
struct Suggestion {
  Words names;  ///< None for a positional argument.
  std::string help;
  std::string value_name{};  ///< Empty for a switch.
  Words choices{};
  bool takes_files = false;
};

/// The flag's own parser picks its choices from the words that might be some.
Suggestion entry_of(const Flag& flag) {
  Suggestion entry{flag.names.starts_with('-') ? split(flag.names, ',') : Words{}, flag.help, flag.value_name};
  Words candidates = split(flag.value_name, '|');
  if (flag.value_name == "NAME") {
    candidates = collimator_names();
    std::ranges::copy(names_of(Backend{}), std::back_inserter(candidates));
  }
  for (const std::string& word : candidates) {
    try {
      const bool is_placeholder = std::isupper(static_cast<unsigned char>(word[0])) != 0 || word.ends_with('M');
      if (flag.is_path && flag.is_path({word})) {
        entry.takes_files = true;
      } else if (!is_placeholder && std::ranges::count(entry.choices, word) == 0) {
        entry.choices.push_back(word);
      }
    } catch (const InputError&) {
      continue;
    }
  }
  return entry;
}

std::vector<Suggestion> entries_of(const Command& command) {
  std::vector<Suggestion> entries{{{"-h", "--help"}, "List the flags"},
                                  {{"--config"}, "Read flags from a file", "FILE.toml", {}, true}};
  std::ranges::transform(command.flags.all(), std::back_inserter(entries), entry_of);
  return entries;
}

std::string single_quoted(const std::string& words) { return text("'", replaced(words, "'", R"('\'')"), "'"); }

std::string bash_script(const std::vector<Command>& commands) {
  Words names{"--help", "--version"};
  std::string cases;
  for (const Command& command : commands) {
    names.push_back(command.help.name);
    Words flags;
    std::string values;
    Suggestion positional{};
    for (const Suggestion& entry : entries_of(command)) {
      if (entry.names.empty()) {
        positional = entry;
        continue;
      }
      flags.push_back(entry.names.back());
      if (!entry.value_name.empty()) {
        values += text("        ", joined(entry.names, "|"), ") words='", joined(entry.choices, " "),
                       "' files=", entry.takes_files, " ;;\n");
      }
    }
    cases += text("    ", command.help.name, ")\n      flags='", joined(flags, " "), "'\n      case $previous in\n",
                  values, "        *) words='", joined(positional.choices, " "), "' files=", positional.takes_files,
                  " ;;\n      esac ;;\n");
  }
  return text(R"sh(_osem() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} flags='' words='' files=0
  [[ $current != = ]] || current=''
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  case ${COMP_WORDS[1]} in
)sh",
              cases, R"sh(  esac
  if ((COMP_CWORD == 1)); then
    words=')sh",
              joined(names, " "), R"sh(' files=0
  elif [[ $current == -* ]]; then
    words=$flags files=0
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
  if ((files)); then
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$current")
  fi
}
complete -F _osem osem
)sh");
}

std::string zsh_escaped(std::string words) {
  for (const char* special : {"\\", "[", "]", ":", "`", "$"}) {
    words = replaced(words, special, text("\\", special));
  }
  return words;
}

/// What `_arguments` does for a value.
std::string zsh_value(const Suggestion& entry) {
  const std::string choices = joined(entry.choices, " ");
  std::string action = choices.empty() ? " " : text("(", choices, ")");
  if (entry.takes_files) {
    action = choices.empty() ? "_files" : text("{compadd ", choices, "; _files}");
  }
  return entry.value_name.empty() ? "" : text(":", zsh_escaped(entry.value_name), ":", action);
}

std::string zsh_script(const std::vector<Command>& commands) {
  std::string summaries;
  std::string cases;
  for (const Command& command : commands) {
    summaries += text("    ", single_quoted(command.help.name + ":" + command.help.summary), "\n");
    Words specifications;
    std::string positional;
    for (const Suggestion& entry : entries_of(command)) {
      positional = entry.names.empty() ? single_quoted(text("*", zsh_value(entry))) : positional;
      for (const std::string& name : entry.names) {
        const bool takes_equals = name.starts_with("--") && !entry.value_name.empty();
        specifications.push_back(
            single_quoted(text("*", name, takes_equals ? "=[" : "[", zsh_escaped(entry.help), "]", zsh_value(entry))));
      }
    }
    cases += text("    ", command.help.name, ") _arguments ", joined(specifications, " \\\n      "), " ", positional,
                  " ;;\n");
  }
  return text("#compdef osem\n_osem() {\n  local -a summaries=(\n", summaries, R"sh(  )
  if ((CURRENT == 2)); then
    _describe command summaries
    compadd -- --help --version
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
)sh",
              cases, R"sh(  esac
}
if [[ $funcstack[1] == _osem ]]; then _osem "$@"; else compdef _osem osem; fi
)sh");
}

std::string fish_script(const std::vector<Command>& commands) {
  std::string script = "complete -c osem -f\ncomplete -c osem -n __fish_use_subcommand -l version\n";
  for (const Command& command : commands) {
    script += text("complete -c osem -n __fish_use_subcommand -a ", command.help.name, " -d ",
                   single_quoted(command.help.summary), "\n");
    for (const Suggestion& entry : entries_of(command)) {
      script += text("complete -c osem -n '__fish_seen_subcommand_from ", command.help.name, "'");
      for (const std::string& name : entry.names) {
        script += name.starts_with("--") ? text(" -l ", name.substr(2)) : text(" -s ", name.substr(1));
      }
      script += text(entry.names.empty() || entry.value_name.empty() ? "" : " -r", entry.takes_files ? " -F" : " -f",
                     " -a '", joined(entry.choices, " "), "' -d ", single_quoted(entry.help), "\n");
    }
  }
  return script;
}

using MakeScript = std::string (*)(const std::vector<Command>&);

MakeScript parse_shell(const Value& value) {
  const std::string word = value.word();
  if (word != "bash" && word != "zsh" && word != "fish") {
    throw InputError("give bash, zsh or fish");
  }
  return word == "bash" ? bash_script : word == "zsh" ? zsh_script : fish_script;
}

}  // namespace

Command completion_command(const std::vector<Command>& commands) {
  const auto make_script = std::make_shared<MakeScript>();
  Flags flags;
  flags.add("shell", "bash|zsh|fish", *make_script, parse_shell, "The shell").required = true;
  const auto run = [make_script, &commands] {
    std::cout << (*make_script)(commands);
    return Exit::success;
  };
  return {{.name = "completion",
           .summary = "Print a script with which a shell completes osem's flags",
           .example = "osem completion bash"},
          std::move(flags),
          run};
}

}  // namespace osem
