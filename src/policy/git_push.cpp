#include "policy/git_push.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/process.hpp"
#include "base/shell/parse.hpp"
#include "base/text.hpp"
#include "config/folders.hpp"

namespace rein::policy {
namespace {

/// Runs git on the host, and returns its output, or an empty string if it fails.
std::string ask_git(const Workspace& workspace, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "git");
  const Program git{.argv = std::move(arguments),
                    .cwd = workspace.root(),
                    .env = {"GIT_DIR=" + config::repository_root(workspace.root()) + "/.git"},
                    .timeout = std::chrono::seconds(10)};
  return std::string(trim(os::output_of(git, {}).value_or("")));
}

bool is_literal(const shell::Command& command) {
  return command.assignments.empty() && command.redirects.empty() && command.here_texts.empty() &&
         std::ranges::none_of(command.words,
                              [](const shell::Word& word) { return word.dynamic || word.glob; });
}

/// Whether the script is one literal command, whose output may be piped to `tail` or `head`.
bool is_one_command(const shell::Script& script) {
  if (script.broken || script.intricate || script.detaches || script.commands.empty() ||
      !std::ranges::all_of(script.commands, is_literal))
    return false;
  return std::ranges::all_of(std::span(script.commands).subspan(1), [&](const auto& filter) {
    return filter.pipeline == script.commands[0].pipeline &&
           RE2::FullMatch(filter.text(), R"((tail|head)( -n)?( -?\d+)?)");
  });
}

std::string default_remote(const Workspace& workspace) {
  const std::string branch = "branch." + ask_git(workspace, {"symbolic-ref", "--short", "HEAD"});
  for (const std::string& key :
       {branch + ".pushRemote", std::string("remote.pushDefault"), branch + ".remote"})
    if (std::string name = ask_git(workspace, {"config", key}); !name.empty()) return name;
  return "origin";
}

bool is_writable(Workspace& workspace, const std::string& path) {
  return workspace.reach(os::resolve(os::expand_home(path), workspace.root()).value_or(path)) ==
         Reach::write;
}

bool needs_keys(const std::string& url, Workspace& workspace) {
  if (url.starts_with("http://") || url.starts_with("https://"))
    return !ask_git(workspace, {"config", "--get-urlmatch", "credential.helper", url}).empty() ||
           os::exists(os::expand_home("~/.netrc"));
  if (url.starts_with("file://")) return !is_writable(workspace, url.substr(7));
  return RE2::PartialMatch(url, "^[^/]*:") || !is_writable(workspace, url);
}

bool holds_link(const std::string& path) {
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator it(path, error), end; !error && it != end;
       it.increment(error))
    if (it->is_symlink(error)) return true;
  return os::link_target(path).has_value();
}

bool runs_only_git(Workspace& workspace) {
  // A push writes refs and their logs, and a link there could lead it to any file of the user's.
  const std::string folder =
      ask_git(workspace, {"rev-parse", "--path-format=absolute", "--git-common-dir"});
  if (holds_link(folder + "/refs") || holds_link(folder + "/logs")) return false;
  for (const char* hook : {"hooks/pre-push", "hooks/reference-transaction"})
    if (os::exists(ask_git(workspace, {"rev-parse", "--path-format=absolute", "--git-path", hook})))
      return false;
  for (const char* program : {"git", "ssh", "tail", "head"})
    if (const auto path = os::find_program(program); path && is_writable(workspace, *path))
      return false;
  return ask_git(workspace, {"config", "--get-regexp", R"(^(push|submodule)\.recurse)"}).empty();
}

}  // namespace

std::optional<GitPush> plain_git_push(std::string_view line, Workspace& workspace) {
  if (!line.contains("push")) return std::nullopt;
  shell::Script script = shell::parse(line);
  if (!is_one_command(script)) return std::nullopt;
  std::vector<shell::Word>& words = script.commands[0].words;
  if (words.size() < 2 || words[0].text != "git" || words[1].text != "push") return std::nullopt;
  std::string remote;
  for (const shell::Word& word : std::span(words).subspan(2)) {
    if (is_among(word.text,
                 "-u --set-upstream -q --quiet -v --verbose -n --dry-run --tags --follow-tags "
                 "--all --atomic --porcelain --progress"))
      continue;
    // An id of zeros deletes the branch that it is pushed to.
    if (!RE2::FullMatch(word.text, R"([\w@][\w@./:-]*)") || RE2::PartialMatch(word.text, "^0+:"))
      return std::nullopt;
    if (remote.empty()) remote = word.text;
  }

  GitPush push{.line = std::string(line)};
  if (remote.empty()) {
    // The default may change before the command runs, so spell out the remote that was judged.
    words.push_back({remote = default_remote(workspace)});
    std::vector<std::string> parts;
    std::ranges::transform(script.commands, std::back_inserter(parts), &shell::Command::text);
    push.line = join(parts, " | ");
  }
  // git also finds remotes in files that the agent can write, but the config comes first.
  if (ask_git(workspace, {"config", fmt::format("remote.{}.url", remote)}).empty())
    return std::nullopt;
  push.url = ask_git(workspace, {"remote", "get-url", "--push", "--all", "--", remote});
  if (push.url.empty() || push.url.contains('\n') || remote.starts_with('-')) return std::nullopt;
  push.needs_keys = needs_keys(push.url, workspace);
  push.runs_only_git = push.needs_keys && runs_only_git(workspace);
  RE2::Replace(&push.url, "^(https?://)[^/]*@", "\\1");  // A password must not be shown or saved.
  return push;
}

}  // namespace rein::policy
