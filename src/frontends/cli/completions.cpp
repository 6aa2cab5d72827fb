// The `rein completions` subcommand. A shell's script only passes the words to `rein completions
// candidates`, so it stays right across versions and can offer current sessions.

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/term/escape_text.hpp"
#include "base/text.hpp"
#include "config/agent_file.hpp"
#include "config/entry_parsers.hpp"
#include "config/folders.hpp"
#include "frontends/cli/subcommands.hpp"
#include "session/project_context.hpp"
#include "session/provider_names.hpp"
#include "storage/session_catalog.hpp"

namespace rein::cli {
namespace {

struct CompletionScript {
  std::string_view shell;
  std::string_view text;
};

constexpr auto scripts = std::to_array<CompletionScript>({
    {"bash", R"sh(_rein() {
  local word
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do COMPREPLY+=("$word"); done < <(
    rein completions candidates -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null
  )
}
complete -o default -F _rein rein
)sh"},
    {"zsh", R"sh(#compdef rein
_rein() {
  local -a found
  found=(${(f)"$(rein completions candidates -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  found=(${found/$'\t'/:})
  if (($#found)); then _describe rein found; else _files; fi
}
if [[ $funcstack[1] == _rein ]]; then _rein "$@"; else compdef _rein rein; fi
)sh"},
    {"fish", R"sh(function __rein_candidates
    set -l typed (commandline -ct)
    set -l before (commandline -opc)
    set -e before[1]
    set -l found (rein completions candidates -- $before "$typed" 2>/dev/null)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path "$typed"
    end
end
complete -c rein -f -a '(__rein_candidates)'
)sh"},
});

struct CompletionWord {
  std::string word;
  std::string meaning;
};
using Candidates = std::vector<CompletionWord>;

Candidates plain(Names words) {
  Candidates all;
  for (const std::string_view word : words)
    if (!word.empty()) all.push_back({std::string(word)});
  return all;
}

Candidates recent_sessions() {
  constexpr std::size_t most = 50;
  Candidates all;
  for (const storage::ListedSession& session :
       storage::SessionCatalog(config::Folders::from_environment().sessions()).all()) {
    if (all.size() == most) break;
    all.push_back({session.id, excerpt(storage::preview_session(session.path).first_prompt, 50)});
  }
  return all;
}

/// Lists the profiles in the user's and the project's agent files. Unreadable files are skipped.
Candidates profiles() {
  std::set<std::string> names;
  for (const std::string& path : {config::Folders::from_environment().agent_file(),
                                  config::project_file(session::resolved("."))}) {
    const auto file =
        config::parse_agent_file(os::read_file(path, limits::agent_file).value_or(""), path,
                                 os::parent_of(path), session::provider_names());
    if (!file) continue;
    for (const auto& [name, settings] : file->settings.profiles) names.insert(term::inert(name));
  }
  Candidates all;
  for (const std::string& name : names) all.push_back({name});
  return all;
}

Candidates values_of(std::string_view flag) {
  if (flag == "--provider") return plain(session::provider_names().providers);
  if (flag == "--thinking") return plain(names(Thinking{}));
  if (flag == "--mode") return plain(names(Mode{}));
  if (flag == "--harness") return plain(names(HarnessKind{}));
  if (flag == "--sandbox") return plain(names(config::Backend{}));
  if (flag == "--sandbox-network") return {{"true"}, {"false"}};
  if (flag == "--lang") return {{"go"}, {"rust"}, {"cpp"}};
  if (flag == "--profile") return profiles();
  if (flag == "--resume") return recent_sessions();
  return {};
}

Candidates operands_of(const Subcommand& subcommand, std::span<const std::string> given) {
  const std::string_view name = subcommand.name;
  if (name == "stop" || (given.empty() && is_among(name, "attach send answer share")) ||
      (name == "sessions" && !given.empty() && given[0] != "list"))
    return recent_sessions();
  if (given.empty()) return plain(split(subcommand.actions, ' '));
  if (name == "hook" && given.size() == 1) return plain(config::answering_events());
  return {};
}

/// Returns the words that may follow `before`. An empty result means that a file name follows.
Candidates candidates(std::span<const std::string> before, std::string_view typed) {
  const Subcommand* subcommand = nullptr;
  std::vector<Flag> flags = flags_of(nullptr);
  std::vector<std::string> operands;
  std::string awaited;
  for (const std::string& word : before) {
    if (word == "--") return {};
    // bash makes three words of --flag=value, and of qwen3.5:4b.
    if (word == ":") awaited = word;
    if (word == "=" || word == ":") continue;
    if (!std::exchange(awaited, "").empty()) continue;
    const auto flag = std::ranges::find_if(
        flags, [&](const Flag& one) { return word == one.name || word == one.letter; });
    if (word.starts_with('-')) {
      if (flag != flags.end() && !flag->value.empty()) awaited = flag->name;
    } else if (subcommand == nullptr && operands.empty() && find_subcommand(word) != nullptr) {
      subcommand = find_subcommand(word);
      flags = flags_of(subcommand);
    } else {
      operands.push_back(word);
    }
  }
  if (!awaited.empty()) return values_of(awaited);

  Candidates all;
  if (const auto equals = typed.find('='); typed.starts_with("--") && equals != typed.npos) {
    all = values_of(typed.substr(0, equals));
    for (CompletionWord& one : all) one.word.insert(0, typed.substr(0, equals + 1));
  } else if (typed.starts_with('-')) {
    for (const Flag& flag : flags) all.push_back({flag.name, flag.help});
  } else if (subcommand != nullptr) {
    all = operands_of(*subcommand, operands);
  } else if (operands.empty()) {
    for (const Subcommand& one : subcommands())
      all.push_back({std::string(one.name), std::string(one.summary)});
    for (const std::string& name : os::names_in("."))
      if (RE2::FullMatch(name, R"([\w.-]+\.ya?ml)")) all.push_back({name, "An agent file"});
  }
  return all;
}

}  // namespace

Result<ExitCode> run_completions(const Invocation& invocation, StandardStreams& terminal) {
  const std::span<const std::string> words = invocation.words;
  if (words.size() > 1 && words.front() == "candidates") {
    // In bash the cursor is on the `=` itself until a value is begun.
    const std::string typed = words.back() == "=" ? "" : words.back();
    for (const CompletionWord& one : candidates(words.subspan(1, words.size() - 2), typed))
      if (one.word.starts_with(typed))
        terminal.out.data(fmt::format("{}\t{}\n", one.word, term::inert(one.meaning)));
    return ExitCode::finished;
  }
  const auto* script =
      std::ranges::find(scripts, lower(join(words, " ")), &CompletionScript::shell);
  if (script == scripts.end())
    return misuse(words.empty()
                      ? "no shell is named"
                      : fmt::format("there are no completions for `{}`", join(words, " ")),
                  "Name bash, zsh or fish.");
  terminal.out.data(script->text);
  return ExitCode::finished;
}

}  // namespace rein::cli
