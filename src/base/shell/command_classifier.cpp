#include "base/shell/command_classifier.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/text.hpp"

namespace rein::shell {
namespace {

using Words = std::span<const Word>;

constexpr std::string_view shells = "sh bash dash zsh ksh fish";
constexpr std::string_view interpreters = "python python3 node perl ruby php deno bun source .";
constexpr std::size_t most_commands = 2000;

/// A program that runs the rest of its command line as another command.
struct Wrapper {
  std::string_view name;
  std::string_view valued_options;  ///< Options whose value is the next word.
  std::size_t operands = 0;         ///< Words between the options and the command.
};

constexpr auto wrappers = std::to_array<Wrapper>({
    {"builtin"},
    {"busybox"},
    {"command"},
    {"nohup"},
    {"setsid"},
    {"chroot", "", 1},
    {"doas", "-u -C"},
    {"env", "-u -C --unset --chdir"},
    {"exec", "-a"},
    {"flock", "-w -E", 1},
    {"ionice", "-c -n"},
    {"nice", "-n"},
    {"stdbuf", "-i -o -e"},
    {"sudo", "-u -g -h -p -C -D -R -T -U --user --group"},
    {"time", "-f -o"},
    {"timeout", "-s -k --signal --kill-after", 1},
    {"watch", "-n"},
    {"xargs", "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars"},
});

Words after_options(Words words, std::string_view valued) {
  while (!words.empty() &&
         (words[0].text.starts_with('-') || RE2::PartialMatch(words[0].text, R"(^\w+=)")))
    words =
        words.subspan(std::min<std::size_t>(is_among(words[0].text, valued) ? 2 : 1, words.size()));
  return words;
}

Words arguments_of(const Command& command) {
  return Words(command.words).subspan(command.words.empty() ? 0 : 1);
}

bool has_argument(const Command& command, const char* pattern) {
  const RE2 wanted(pattern);
  return std::ranges::any_of(arguments_of(command),
                             [&](const Word& word) { return RE2::FullMatch(word.text, wanted); });
}

std::string_view first_argument(const Command& command) {
  return command.words.size() > 1 ? std::string_view(command.words[1].text) : std::string_view();
}

class Unwrapper {
 public:
  explicit Unwrapper(Script& script) : script_(script) {}

  void expand(const Command& outer) {
    const std::string_view program = program_of(outer);
    const Words arguments = arguments_of(outer);
    if (program == "command" && has_argument(outer, "-[vV]")) return;
    if (const auto* wrapper = std::ranges::find(wrappers, program, &Wrapper::name);
        wrapper != wrappers.end()) {
      const Words rest = after_options(arguments, wrapper->valued_options);
      add(outer, rest.subspan(std::min(wrapper->operands, rest.size())));
    }
    if (program == "git") expand_git(outer);
    if (program == "find") expand_find(outer);
    if (is_among(program, "eval watch trap")) add_line(outer, after_options(arguments, "-n"));
    if (is_among(program, shells) || is_among(program, "su flock env")) expand_shell(outer);
  }

 private:
  void add(const Command& outer, Words words) {
    if (words.empty()) return;
    script_.commands.push_back({.words = {words.begin(), words.end()},
                                .here_texts = outer.here_texts,
                                .pipeline = outer.pipeline,
                                .depth = outer.depth});
  }

  void add_line(const Command& outer, Words words) {
    std::string line;
    for (const Word& word : words) line += word.text + " ";
    Script inner = parse(line);
    script_.broken = script_.broken || inner.broken;
    script_.detaches = script_.detaches || inner.detaches;
    for (Command& command : inner.commands) {
      command.pipeline += outer.pipeline * most_commands;
      command.depth += outer.depth;
      script_.commands.push_back(std::move(command));
    }
  }

  void expand_shell(const Command& outer) {
    const Words arguments = arguments_of(outer);
    const auto flag = std::ranges::find_if(
        arguments, [](const Word& w) { return RE2::FullMatch(w.text, "-[a-z]*c[a-z]*|-S"); });
    if (flag != arguments.end()) {
      const auto line = std::find_if(flag, arguments.end(),
                                     [](const Word& w) { return !w.text.starts_with('-'); });
      if (line != arguments.end()) add_line(outer, Words(line, 1));
    } else if (is_among(program_of(outer), shells)) {
      // The shell may read its commands from a pipe, where they cannot be inspected.
      const bool has_script = !after_options(arguments, "").empty() || !outer.here_texts.empty();
      const bool piped =
          std::ranges::count(script_.commands, outer.pipeline, &Command::pipeline) > 1;
      if (!has_script && piped) script_.broken = true;
      for (const std::string& text : outer.here_texts) add_line(outer, std::array{Word{text}});
    }
  }

  void expand_git(const Command& outer) {
    const Words rest =
        after_options(arguments_of(outer), "-C -c --git-dir --work-tree --namespace");
    if (rest.size() == arguments_of(outer).size()) return;
    std::vector<Word> words{outer.words[0]};
    words.insert(words.end(), rest.begin(), rest.end());
    add(outer, words);
  }

  void expand_find(const Command& outer) {
    const auto ends = [](const Word& word) { return word.text == ";" || word.text == "+"; };
    for (auto at = outer.words.begin(); at != outer.words.end(); ++at)
      if (is_among(at->text, "-exec -execdir -ok -okdir"))
        add(outer, Words(at + 1, std::find_if(at + 1, outer.words.end(), ends)));
  }

  Script& script_;
};

bool only_unstages(const Command& git) {
  return first_argument(git) == "restore" && has_argument(git, "--staged") &&
         !has_argument(git, "--worktree|-W");
}

constexpr std::string_view recursive_deletion = "recursive deletion";
constexpr std::string_view hard_reset = "a hard reset";

std::string_view destructive_git(const Command& command) {
  const std::string_view action = first_argument(command);
  if (action == "reset" && has_argument(command, "--ha(rd?)?")) return hard_reset;
  if (action == "push" &&
      has_argument(command, R"(--force.*|--mirror|--delete|-[a-z]*[fd][a-z]*|[+:].+)"))
    return "a forced push";
  if (action == "clean" && has_argument(command, "--force|-[a-zA-Z]*f[a-zA-Z]*"))
    return recursive_deletion;
  return {};
}

std::string_view destructive_alone(const Command& command) {
  const std::string_view program = program_of(command);
  if (is_among(program, "sudo doas su pkexec")) return "running as another user";
  if (program == "rm" && has_argument(command, "--r[ecursive]*|-[a-zA-Z]*[rR][a-zA-Z]*"))
    return recursive_deletion;
  if (program == "find" && has_argument(command, "-delete|(.*/)?rm")) return recursive_deletion;
  if (program.starts_with("mkfs") || (program == "dd" && has_argument(command, "of=/dev/[^n].*")))
    return "overwriting a device";
  return program == "git" ? destructive_git(command) : "";
}

/// Whether `runner` would run, as code, what `download` fetches.
bool runs_download(const Command& runner, const Command& download) {
  const std::string_view program = program_of(runner);
  if (!is_among(program, shells) && !is_among(program, interpreters) && program != "eval")
    return false;
  const Words operands = after_options(arguments_of(runner), "");
  if (runner.pipeline == download.pipeline)
    return operands.empty() || has_argument(runner, "-s?|/dev/stdin");
  const auto substituted = [](const Word& word) {
    return word.dynamic && word.text.find_first_of("$`") == 0;
  };
  return download.depth > runner.depth &&
         ((!operands.empty() && substituted(operands[0])) ||
          std::ranges::any_of(runner.redirects, substituted, &Redirect::target));
}

}  // namespace

std::string_view program_of(const Command& command) {
  if (command.words.empty()) return {};
  const std::string_view path = command.words[0].text;
  return path.substr(path.rfind('/') + 1);
}

Script unwrap(Script script) {
  Unwrapper unwrapper(script);
  for (std::size_t at = 0; at < script.commands.size(); ++at) {
    if (script.commands.size() > most_commands) {
      script.broken = true;
      break;
    }
    unwrapper.expand(Command(script.commands[at]));  // A copy, since the list grows.
  }
  return script;
}

bool is_wrapper(const Command& command) {
  return std::ranges::count(wrappers, program_of(command), &Wrapper::name) > 0;
}

bool has_side_effect_option(const Command& command) {
  const std::string_view program = program_of(command);
  if (program == "find")
    return has_argument(command, "-(exec|execdir|ok|okdir|delete|fls|fprint.*)");
  if (program == "rg") return has_argument(command, "--(pre|hostname-bin)(=.*)?");
  if (program == "sort")
    return has_argument(command, "-[a-zA-Z]*o.*|--(output|compress-program).*");
  if (program != "git") return false;
  return is_among(first_argument(command), "-c --config-env") ||
         has_argument(command,
                      "--(output|ext-diff|exec|exec-path|upload-pack|receive-pack|open-files-in-"
                      "pager)(=.*)?");
}

bool only_reads(const Command& command) {
  if (has_side_effect_option(command)) return false;
  const std::string_view program = program_of(command);
  if (program == "git") {
    // If options precede the subcommand, `unwrap` has added a copy without them, which is judged
    // instead.
    return first_argument(command).starts_with('-') || only_unstages(command) ||
           is_among(first_argument(command), "add blame diff grep log ls-files show status");
  }
  if (is_among(program, "sed perl ruby"))
    return !has_argument(command, "-[a-zA-Z]*i.*|--in-place.*");
  return is_among(program,
                  "[ [[ basename cat cd cmp cut diff dirname du echo egrep fgrep file find grep "
                  "head jq less ls "
                  "md5sum nl od printf pushd readlink realpath rg sha256sum sort stat tail test "
                  "tree wc") ||
         is_among(program, shells) || is_among(program, interpreters);
}

bool changes_trees(const Command& command) {
  const std::string_view program = program_of(command);
  if (program == "git")
    return is_among(first_argument(command), "checkout clean mv restore rm") &&
           !only_unstages(command);
  if (is_among(program, "chmod chown chgrp"))
    return has_argument(command, "-[a-zA-Z]*R.*|--recursive");
  return is_among(program, "rm rmdir mv");
}

std::string_view destructive(const Script& script, bool files_are_safe) {
  for (const Command& command : script.commands) {
    const std::string_view what = destructive_alone(command);
    const bool only_files = what == recursive_deletion || what == hard_reset;
    if (!what.empty() && !(only_files && files_are_safe)) return what;
    if (!is_among(program_of(command), "curl wget")) continue;
    if (std::ranges::any_of(script.commands,
                            [&](const Command& other) { return runs_download(other, command); }))
      return "running a download";
  }
  return {};
}

bool acts_remotely(const Script& script) {
  return std::ranges::any_of(script.commands, [](const Command& command) {
    const std::string_view program = program_of(command);
    if (is_among(program, "curl wget"))
      return has_argument(command, "-[XdFT].*|--(request|data|form|json|upload|post|method).*");
    if (program == "git")
      return is_among(first_argument(command), "push send-email") ||
             (is_among(first_argument(command), "lfs subtree") && has_argument(command, "push"));
    if (is_among(program, "npm pnpm yarn cargo gem twine poetry uv mvn"))
      return has_argument(command, "push|publish|upload|deploy");
    return is_among(
        program,
        "ssh scp sftp mail sendmail gh glab docker podman kubectl helm terraform aws az "
        "gcloud psql mysql systemctl");
  });
}

std::vector<std::string> code_named_in(const Script& script) {
  static const RE2 script_name(R"(.*\.(sh|bash|js|mjs|cjs|ts|py|rb|pl|php|lua|awk|jq|wasm|jar))");
  std::vector<std::string> names;
  std::vector<std::string> folders{""};
  const auto add = [&](const std::string& name) {
    for (const std::string& folder : folders) names.push_back(folder + name);
  };
  for (const Command& command : script.commands) {
    if (command.words.empty()) continue;
    if (program_of(command) == "cd") folders.push_back(std::string(first_argument(command)) + "/");
    if (command.words[0].text.contains('/')) add(command.words[0].text);
    const Words operands = after_options(arguments_of(command), "");
    const bool interprets =
        is_among(program_of(command), shells) || is_among(program_of(command), interpreters);
    for (const Word& word : operands)
      if ((interprets && &word == operands.data()) || RE2::FullMatch(word.text, script_name))
        add(word.text);
  }
  return names;
}

}  // namespace rein::shell
