#include "agent/project_commands.hpp"

#include "api/file_search.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace rein::agent::commands {
namespace {

/// Read-only questions to git. They run in the workspace, since git may run code that the agent
/// wrote.
class Repository {
 public:
  static Result<Repository> open(const CommandCall& call) {
    REIN_TRY(call.context.prepare_workspace(call.stop));
    Repository repository(call.context.workspace, call.stop);
    if (!call.context.workspace.has_program("git"))
      return fail("git is not installed", "Install it where the agent's commands run.");
    if (repository.ask({"rev-parse", "--is-inside-work-tree"})) return repository;
    if (call.stop.stop_requested()) return cancelled();
    return fail("this folder is not in a git repository",
                "Run `git init`, or see the agent's changes with /diff.");
  }

  /// The abbreviated id of the commit that `name` stands for. Prompts give commands with ids, since
  /// a branch's name may contain shell syntax.
  std::optional<std::string> commit_id(const std::string& name) {
    if (name.starts_with('-')) return std::nullopt;
    return ask({"rev-parse", "--verify", "--quiet", "--short=12", name + "^{commit}"});
  }

  bool is_branch(const std::string& name) {
    return name != "HEAD" &&
           (commit_id("refs/heads/" + name) || commit_id("refs/remotes/" + name)) &&
           name.find_first_of("~^@") == std::string::npos;
  }

  std::string current_branch() {
    return ask({"symbolic-ref", "--quiet", "--short", "HEAD"}).value_or("HEAD");
  }

  /// The branch that others are merged into; empty if there is none.
  std::string default_branch() {
    if (auto remote = ask({"symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"}))
      return *remote;
    for (const char* name : {"main", "master", "trunk", "develop"})
      if (is_branch(name)) return name;
    return {};
  }

  /// Whether `tip` has commits that `base` lacks. Both are ids.
  bool is_ahead(const std::string& tip, const std::string& base) {
    return !ask({"merge-base", "--is-ancestor", tip, base});
  }

  struct Uncommitted {
    bool any = true;  ///< Assumed if git cannot tell.
    bool staged = false;
  };
  Uncommitted uncommitted() {
    const auto status = ask({"status", "--porcelain", "--untracked-files=normal"});
    if (!status) return {};
    Uncommitted found{.any = !status->empty()};
    for (const std::string_view line : split_lines(*status))
      found.staged = found.staged || (!line.starts_with(' ') && !line.starts_with('?'));
    return found;
  }

 private:
  Repository(Workspace& workspace, std::stop_token stop)
      : workspace_(&workspace), stop_(std::move(stop)) {}

  /// Returns git's output without its last newline, or nullopt if git failed.
  std::optional<std::string> ask(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"sh", "-c", R"(exec "$@" 2>/dev/null)", "sh", "git",
                                         "--no-optional-locks", "-c", "core.fsmonitor=false"});
    std::string output;
    const auto exit = run_search(
        *workspace_, workspace_->root(),
        {.argv = std::move(arguments), .timeout = std::chrono::seconds(20)},
        [&](std::string_view bytes) { return output.append(bytes).size() < limits::mib; },
        [&] { output.clear(); }, stop_);
    if (!exit || !exit->ok()) return std::nullopt;
    if (output.ends_with('\n')) output.pop_back();
    return output;
  }

  Workspace* workspace_;
  std::stop_token stop_;
};

CommandResult prompting(std::string text, std::string_view lead, std::string_view wishes) {
  if (!wishes.empty()) text += fmt::format("\n\n{} {}", lead, wishes);
  return {.next = command::Prompt{.text = std::move(text)}};
}

/// Describes what `branch` adds to `base`, if it adds anything.
std::optional<std::string> branch_against(Repository& git, const std::string& branch,
                                          const std::string& base) {
  const auto tip = git.commit_id(branch);
  const auto from = base.empty() ? std::nullopt : git.commit_id(base);
  if (!tip || !from || !git.is_ahead(*tip, *from)) return std::nullopt;
  return fmt::format(
      "what {0} adds to {1}: see `git log {2}..{3}` and `git diff {2}...{3}`{4}", branch, base,
      *from, *tip,
      tip == git.commit_id("HEAD")
          ? ""
          : fmt::format(". It is not checked out, so read its files with `git show {}:PATH`",
                        *tip));
}

/// The default branch, or one that is behind, names the base for the current branch. Any other is
/// itself under review.
Result<std::string> branch_to_review(Repository& git, const std::string& name) {
  const std::string current = git.current_branch();
  const std::string usual = git.default_branch();
  const bool is_usual = name == usual || "origin/" + name == usual;
  const bool is_behind = !branch_against(git, name, current);
  std::optional<std::string> found;
  if (name != current && (is_usual || is_behind)) found = branch_against(git, current, name);
  if (!found) found = branch_against(git, name, usual.empty() ? current : usual);
  if (!found) found = branch_against(git, name, current);
  if (found) return *found;
  return fail(fmt::format("{} has no commits of its own to review", excerpt(name, 60)),
              "Name a commit, or a range such as HEAD~3..HEAD.");
}

/// Describes the branch, commit or range called `name`. Empty if there is no such thing.
Result<std::string> revision_to_review(Repository& git, const std::string& name) {
  if (git.is_branch(name)) return branch_to_review(git, name);
  if (const auto dots = name.find(".."); dots != std::string::npos) {
    const std::string between = name.substr(dots).starts_with("...") ? "..." : "..";
    const auto end_at = [&](const std::string& end) {
      return git.commit_id(end.empty() ? "HEAD" : end);
    };
    const auto from = end_at(name.substr(0, dots));
    const auto to = end_at(name.substr(dots + between.size()));
    if (!from || !to) return "";
    return fmt::format("the commits {0}: see `git log {1}..{2}` and `git diff {1}...{2}`", name,
                       *from, *to);
  }
  const auto id = git.commit_id(name);
  return id ? fmt::format("the commit {}: see `git show {}`", name, *id) : "";
}

Result<std::string> current_work(Repository& git) {
  if (git.uncommitted().any)
    return "the uncommitted changes: see `git status`, `git diff` and `git diff --staged`, and "
           "read the untracked files";
  if (auto branch = branch_against(git, git.current_branch(), git.default_branch())) return *branch;
  return fail("there is nothing to review", "Name a branch or a commit, as in: /review HEAD");
}

bool has_path(Workspace& workspace, std::string_view name) {
  const auto path = workspace.resolve(name);
  return path && workspace.stat(*path);
}

}  // namespace

Result<CommandResult> init(const CommandCall& call) {
  REIN_TRY(call.context.prepare_workspace(call.stop));
  Workspace& workspace = call.context.workspace;
  std::string text = has_path(workspace, "AGENTS.md")
                         ? "Improve AGENTS.md, keeping what is still true in it."
                         : "Write AGENTS.md in the project folder.";
  text +=
      " Coding agents read it before each task. First look at the README, the build files, the CI "
      "settings and some of the code. Give the commands that build, lint, test and run a single "
      "test; the layout, where it is not obvious; and the conventions and traps that a newcomer "
      "would miss. Write only what you have seen, with no general advice, in under 60 lines.";
  std::vector<std::string_view> others;
  for (const std::string_view name : {"CLAUDE.md", "GEMINI.md", ".cursorrules", ".cursor/rules",
                                      ".github/copilot-instructions.md"})
    if (has_path(workspace, name)) others.push_back(name);
  if (!others.empty()) text += fmt::format(" Carry over what matters in {}.", join(others, ", "));
  return prompting(std::move(text), "Also:", call.arguments);
}

Result<CommandResult> review(const CommandCall& call) {
  Repository git = REIN_TRY(Repository::open(call));
  std::string_view focus = call.arguments;
  const std::string first(focus.substr(0, focus.find_first_of(" \t\n")));
  std::string subject;
  if (!first.empty()) subject = REIN_TRY(revision_to_review(git, first));
  if (!subject.empty())
    focus = trim(focus.substr(first.size()));
  else if (!first.empty() && first == focus && !has_path(call.context.workspace, first))
    return misuse(fmt::format("there is no branch, commit or file `{}`", excerpt(first, 60)),
                  "To say what to look for, use several words, as in: /review for races");
  else
    subject = REIN_TRY(current_work(git));
  if (call.stop.stop_requested()) return cancelled();
  return prompting(
      fmt::format("Review {}. Change nothing. Read the code around each change, and look for bugs, "
                  "security holes, broken callers and missing tests. Report only what you have "
                  "checked, the most serious first, each with its path:line, what goes wrong and a "
                  "fix. If you find nothing, say so.",
                  subject),
      "Focus:", focus);
}

Result<CommandResult> commit(const CommandCall& call) {
  Repository git = REIN_TRY(Repository::open(call));
  const Repository::Uncommitted work = git.uncommitted();
  if (call.stop.stop_requested()) return cancelled();
  if (!work.any) return fail("there is nothing to commit");
  return prompting(
      fmt::format(
          "{} Write the message in the style of `git log -10`: a short subject, and a body that "
          "says why if that is not obvious. Do not push, amend or skip hooks. If a hook fails, "
          "tell "
          "me why.",
          work.staged
              ? "Commit what is staged, and nothing else. Read `git diff --staged` first."
              : "Commit the uncommitted work. Read `git status` and `git diff` first, and "
                "stage files by name, leaving out secrets, build output and scratch files."),
      "Also:", call.arguments);
}

}  // namespace rein::agent::commands
