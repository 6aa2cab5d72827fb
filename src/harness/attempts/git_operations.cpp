// Exact operations on git's history.

#include <re2/re2.h>

#include <algorithm>

#include "base/shell/parse.hpp"
#include "base/text.hpp"
#include "harness/attempts/exact_operations.hpp"
#include "harness/described_files.hpp"
#include "harness/git_history.hpp"
#include "harness/postconditions.hpp"

namespace rein::harness {
namespace {

constexpr std::size_t most_searched_files = 50;

std::optional<Operation> restore_file(const StepContext& context, ProjectView& project) {
  if (has_phrase(context.step.action_wording, "branch|tag|stash|as of|from the commit"))
    return std::nullopt;
  // Restore an uncommitted deletion from HEAD, not from an older commit.
  const auto& dirty = project.git_state().dirty;
  std::vector<std::string> missing;
  for (const auto& [path, code] : dirty)
    if (code.contains('D') && (context.paths.empty() || context.concerns(path)))
      missing.push_back(path);
  if (!missing.empty()) {
    const bool is_named = context.paths.size() == 1 && !context.paths[0].folder;
    const std::string path = is_named ? missing[0]
                             : has_phrase(context.step.wording, "all|every\\w*|files|them")
                                 ? ""
                                 : best_described(missing, context);
    if (path.empty()) return std::nullopt;
    return Operation{
        fmt::format("restore {} from the last commit", path),
        run_command(fmt::format("git checkout {}-- {}", dirty.at(path)[0] == 'D' ? "HEAD " : "",
                                shell::quote(path))),
        {path}};
  }
  std::vector<std::pair<int, std::pair<std::string, std::string>>> ranked;
  std::set<std::string> seen;
  const bool names_file =
      std::ranges::any_of(context.paths, [](const NamedPath& one) { return !one.folder; });
  for (auto& deleted : deleted_files(project)) {
    const std::string& path = deleted.first;
    if (!seen.insert(path).second || (!context.paths.empty() && !context.concerns(path)) ||
        project.exists(path))
      continue;
    int score = names_file ? 1 : 0;
    for (const std::string& word : keywords_of(stem_of(path)))
      for (const std::string& asked : context.keywords)
        score += word.size() >= 4 && asked.starts_with(word) ? 1 : word == asked ? 1 : 0;
    // The step may tell the file by a name that it held.
    for (const Mention* value : context.values())
      if (seen.size() <= most_searched_files && is_distinctive(value->text) &&
          has_word(
              project.git({"show", fmt::format("{}^:./{}", deleted.second, path)}).value_or(""),
              value->text))
        score += 2;
    if (score > 0) ranked.emplace_back(-score, std::move(deleted));
  }
  std::ranges::sort(ranked);
  if (ranked.empty() || (ranked.size() > 1 && ranked[0].first == ranked[1].first))
    return std::nullopt;
  const auto& [path, commit] = ranked[0].second;
  return Operation{fmt::format("restore {} as it was before the commit {}", path, commit),
                   run_command(fmt::format("git checkout {}^ -- {}", commit, shell::quote(path))),
                   {path}};
}

/// Returns the branches whose names' parts all occur in the step: "the 1.4 release branch" mentions
/// `release/1.4`.
std::vector<std::string> mentioned_branches(const Step& step, const GitState& git) {
  constexpr std::string_view heads = "refs/heads/";
  std::vector<std::string> names;
  for (const auto& [ref, target] : git.refs)
    if (ref.starts_with(heads) &&
        std::ranges::all_of(split(std::string_view(ref).substr(heads.size()), '/'),
                            [&](std::string_view part) { return has_word(step.text, part); }))
      names.push_back(ref.substr(heads.size()));
  return names;
}

std::optional<Operation> delete_merged_branches(const StepContext& context, ProjectView& project) {
  const Step& step = context.step;
  const GitState& git = project.git_state();
  std::string base = git.branch;
  RE2::PartialMatch(step.text, R"(\bmerged (?:in)?to (?:the )?`?([\w./-]*\w))", &base);
  // An exception that only describes branches, as in "except Ana's", cannot be applied here.
  std::string known =
      "delete remove prune clean up every local branch branches ones those that which are is have "
      "has been already fully merged into to except but keep leave alone anything under unmerged "
      "other";
  for (const auto& [name, ref] : git.refs) known += " " + lower(base_name(name));
  const auto is_understood = [&](const Clause& clause) {
    return clause.role == Clause::Role::context || has_only_words(clause.wording, known);
  };
  if (!git.refs.contains("refs/heads/" + base) || !context.patterns.empty() ||
      !std::ranges::all_of(step.clauses, is_understood))
    return std::nullopt;
  const std::string merged =
      project.git({"branch", "--format=%(refname:lstrip=2)", "--merged", "refs/heads/" + base})
          .value_or("");
  std::string names;
  for (const std::string_view name : split_lines(merged))
    if (name != base && name != git.branch && !step.spares(name) && !is_among(name, "main master"))
      names += " " + shell::quote(name);
  if (names.empty()) return std::nullopt;
  return Operation{"delete the branches that are merged into " + base,
                   run_command("git branch -D" + names)};
}

/// Creates a tag that needs more than its name: a message, or the commit `hash`.
std::optional<Operation> create_tag(const std::string& hash, const StepContext& context,
                                    ProjectView& project) {
  std::string name;
  std::string message;
  for (const Expectation& one : expectations_of(context, project))
    if (one.kind == Expectation::Kind::ref_exists && one.subject.starts_with("refs/tags/"))
      name = one.subject.substr(std::string_view("refs/tags/").size());
  for (const Mention* value : context.values())
    if (value->quoted &&
        (ends_with_phrase(value->before, "(message|saying|annotation)( is| should be)?") ||
         starts_with_phrase(value->after, "as (the|its)( tag)? message")))
      message = value->text;
  const bool annotated = !message.empty() || has_phrase(context.step.action_wording, "annotated");
  const bool on_head =
      has_phrase(context.step.action_wording,
                 "(the|current) (latest|last|current|newest) commit|head|the result") &&
      !has_phrase(context.step.action_wording, "before|parent|second|of|branch");
  std::string target = hash;
  for (const Mention* value : context.values())
    if (target.empty() &&
        ends_with_phrase(value->before,
                         "(tip|head|latest commit|last commit) (of|on)( the)?( branch)?") &&
        project.git_state().refs.contains("refs/heads/" + value->text))
      target = "refs/heads/" + value->text;
  if (name.empty() || (target.empty() && !(on_head && annotated))) return std::nullopt;
  std::string command = "git tag " + shell::quote(name);
  if (annotated) command += " -a -m " + shell::quote(message.empty() ? name : message);
  return Operation{"create the tag " + name,
                   run_command(target.empty() ? command : command + " " + shell::quote(target))};
}

/// Changes the last commit's message, and leaves what is staged out of it.
std::optional<Operation> reword(const StepContext& context, ProjectView& project) {
  const Step& step = context.step;
  if (!has_phrase(step.wording, "(last|latest|recent|previous|head) commit('s)?") ||
      !has_phrase(step.wording, "message|reword") ||
      has_phrase(step.action_wording, "add|include|squash|revert|tag|undo|second|before") ||
      !context.paths.empty())
    return std::nullopt;
  const std::vector<Expectation> expectations = expectations_of(context, project);
  const auto subject =
      std::ranges::find(expectations, Expectation::Kind::commit_subject, &Expectation::kind);
  if (std::ranges::count(expectations, Expectation::Kind::commit_subject, &Expectation::kind) != 1)
    return std::nullopt;
  // A quoted part of the old message may be all that is to change, and a body has to stay.
  const GitState& git = project.git_state();
  const auto is_part = [&](const Mention* value) {
    return value->text != git.subject && value->text != subject->subject &&
           git.subject.contains(value->text);
  };
  if (std::ranges::any_of(context.values(), is_part) ||
      !trim(project.git({"log", "-1", "--format=%b"}).value_or("")).empty())
    return std::nullopt;
  return Operation{"reword the last commit",
                   run_command("git commit --amend --only -m " + shell::quote(subject->subject))};
}

/// Squashes all commits that the current branch has on top of another one.
std::optional<Operation> squash_branch(const StepContext& context, ProjectView& project) {
  const GitState& git = project.git_state();
  std::string base;
  const std::vector<Expectation> expectations = expectations_of(context, project);
  const auto subject =
      std::ranges::find(expectations, Expectation::Kind::commit_subject, &Expectation::kind);
  const auto is_staged = [](const auto& one) {
    return one.second[0] != ' ' && one.second[0] != '?';
  };
  if (!RE2::PartialMatch(context.step.text,
                         R"(\b(?:on top of|since|ahead of|not (?:in|on)) `?([\w./-]*\w))", &base) ||
      !git.refs.contains("refs/heads/" + base) || base == git.branch ||
      subject == expectations.end() || std::ranges::any_of(git.dirty, is_staged) ||
      has_phrase(context.step.action_wording, "last|first|except|merge") ||
      std::ranges::any_of(mentioned_branches(context.step, git), [&](const std::string& name) {
        return name != base && name != git.branch;
      }))
    return std::nullopt;
  const auto start = project.git({"merge-base", "HEAD", "refs/heads/" + base});
  if (!start) return std::nullopt;
  return Operation{"squash the commits on top of " + base,
                   run_command(fmt::format("git reset --soft {} && git commit -m {}", trim(*start),
                                           shell::quote(subject->subject)))};
}

/// Takes one file as it is on another branch or at a tag.
std::optional<Operation> take_from_ref(const StepContext& context, ProjectView& project) {
  if (context.paths.size() != 1 || context.paths[0].folder ||
      has_phrase(context.step.action_wording, "commit|before|lines?|functions?"))
    return std::nullopt;
  const GitState& git = project.git_state();
  std::string source;
  for (const Mention* value : context.values())
    if (ends_with_phrase(value->before, "(from|at|in|of)( the)?( tag| branch)?") &&
        (git.refs.contains("refs/heads/" + value->text) ||
         git.refs.contains("refs/tags/" + value->text)))
      source = value->text;
  const auto is_elsewhere = [&](const std::string& name) {
    return name != source && name != git.branch;
  };
  if (source.empty() || source == git.branch ||
      std::ranges::any_of(mentioned_branches(context.step, git), is_elsewhere))
    return std::nullopt;
  const std::string& path = context.paths[0].path;
  return Operation{
      fmt::format("take {} from {}", path, source),
      run_command(fmt::format("git checkout {} -- {}", shell::quote(source), shell::quote(path))),
      {path}};
}

std::optional<Operation> rename_branch(const StepContext& context, ProjectView& project) {
  const std::vector<const Mention*> values = context.values();
  if (values.size() != 2 || !project.git_state().refs.contains("refs/heads/" + values[0]->text) ||
      !ends_with_phrase(values[1]->before, "rename .* to|should be( called| named)?") ||
      !context.says_only("rename local branch name typo in to should be called named"))
    return std::nullopt;
  return Operation{fmt::format("rename the branch {} to {}", values[0]->text, values[1]->text),
                   run_command(fmt::format("git branch -m -- {} {}", shell::quote(values[0]->text),
                                           shell::quote(values[1]->text)))};
}

std::optional<Operation> switch_branch(const StepContext& context, ProjectView& project) {
  const std::vector<const Mention*> values = context.values();
  if (values.size() != 1 || !project.git_state().refs.contains("refs/heads/" + values[0]->text) ||
      !context.says_only("switch back to branch"))
    return std::nullopt;
  return Operation{"switch to " + values[0]->text,
                   run_command("git switch " + shell::quote(values[0]->text))};
}

std::optional<Operation> revert_or_pick(const Commit& commit, const StepContext& context,
                                        ProjectView& project) {
  const GitState& git = project.git_state();
  std::string branch;
  const bool reverts = has_phrase(context.step.action_wording, "revert");
  // A commit is picked onto the branch that the step mentions and that lacks it.
  for (const std::string& name : mentioned_branches(context.step, git))
    if (!reverts && name != git.branch &&
        !project.git({"merge-base", "--is-ancestor", commit.hash, "refs/heads/" + name}))
      branch = name;
  if (has_phrase(context.step.action_wording, "with the message|commits")) return std::nullopt;
  const std::string command = fmt::format(
      "{}git {} {}", branch.empty() ? "" : "git checkout " + shell::quote(branch) + " && ",
      reverts ? "revert --no-edit" : "cherry-pick", commit.hash);
  return Operation{fmt::format("{} “{}”", reverts ? "revert" : "cherry-pick", commit.subject),
                   run_command(command)};
}

std::optional<Operation> commit(const StepContext& context, const std::vector<std::string>& earlier,
                                ProjectView& project) {
  const std::vector<const Mention*> values = context.values();
  if (values.size() != 1 || !values[0]->quoted ||
      !ends_with_phrase(values[0]->before, "message|as|saying"))
    return std::nullopt;
  const auto command = commit_command(context, earlier, project);
  if (!command) return std::nullopt;
  return Operation{"commit", run_command(*command + shell::quote(values[0]->text))};
}

}  // namespace

std::optional<std::string> commit_command(const StepContext& context,
                                          const std::vector<std::string>& earlier,
                                          ProjectView& project) {
  const std::string& order = context.step.action_wording;
  if (context.paths.empty() && has_phrase(order, "staged") &&
      has_only_words(order,
                     "commit exactly only just what that is are i have already currently staged "
                     "changes files with message as using"))
    return "git commit -m ";
  if (has_phrase(order, "branch|amend|separate\\w*|staged|each") ||
      (context.paths.empty() && has_phrase(order, "all|everything")))
    return std::nullopt;
  std::string unstaged;
  bool any = false;
  for (const auto& [path, code] : project.git_state().dirty) {
    const bool staged = code[0] != ' ' && code[0] != '?';
    const bool wanted = context.may_change(path) &&
                        (context.concerns(path) || std::ranges::count(earlier, path) > 0);
    if (!wanted && staged) return std::nullopt;
    if (wanted && code[1] != ' ') unstaged += " " + shell::quote(path);
    any = any || wanted;
  }
  if (!any) return std::nullopt;
  return (unstaged.empty() ? "" : "git add --" + unstaged + " && ") + "git commit -m ";
}

std::optional<Operation> exact_git_operation(const StepContext& context,
                                             const std::vector<std::string>& earlier,
                                             ProjectView& project) {
  const auto commits = described_commits(context, project);
  if (creates_ref(context.step)) {
    if (commits && commits->size() != 1) return std::nullopt;
    return create_tag(commits ? commits->front().hash : "", context, project);
  }
  if (commits && commits->size() == 1) return revert_or_pick(commits->front(), context, project);
  if (auto operation = reword(context, project)) return operation;
  if (auto operation = rename_branch(context, project)) return operation;
  if (has_phrase(context.step.verb, "restore|copy|take|bring|get|revert|reset"))
    if (auto operation = take_from_ref(context, project)) return operation;
  if (context.step.verb == "squash") return squash_branch(context, project);
  if (context.step.verb == "switch") return switch_branch(context, project);
  if (has_phrase(context.step.verb, "delete|remove|prune|clean") &&
      has_phrase(context.step.action_wording, "merged") &&
      has_phrase(context.step.wording, "branches|every( \\w+)? branch"))
    return delete_merged_branches(context, project);
  if (context.step.verb == "commit") return commit(context, earlier, project);
  return has_phrase(context.step.verb, "restore|recover|bring|get") ? restore_file(context, project)
                                                                    : std::nullopt;
}

}  // namespace rein::harness
