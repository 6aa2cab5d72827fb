// Exact operations on git's history.

#include <re2/re2.h>

#include <algorithm>

#include "base/shell/parse.hpp"
#include "harness/attempts/exact_operations.hpp"
#include "harness/git_history.hpp"

namespace rein::harness {
namespace {

std::optional<Operation> restore_file(const StepContext& survey, ProjectView& project) {
  if (has_phrase(survey.step.action_prose, "branch|tag|stash|as of|from the commit"))
    return std::nullopt;
  // Restore an uncommitted deletion from HEAD, not from an older commit.
  for (const auto& [path, code] : project.git_state().dirty)
    if (code.contains('D') && (survey.paths.empty() || survey.concerns(path))) {
      if (survey.paths.size() != 1 || survey.paths[0].folder) return std::nullopt;
      return Operation{
          fmt::format("restore {} from the last commit", path),
          {{"bash",
            {{"command", fmt::format("git checkout {}-- {}", code[0] == 'D' ? "HEAD " : "",
                                     shell::quote(path))}}}},
          {path}};
    }
  std::vector<std::pair<int, std::pair<std::string, std::string>>> ranked;
  std::set<std::string> seen;
  const bool names_file =
      std::ranges::any_of(survey.paths, [](const NamedPath& one) { return !one.folder; });
  for (auto& deleted : deleted_files(project)) {
    const std::string& path = deleted.first;
    if (!seen.insert(path).second || (!survey.paths.empty() && !survey.concerns(path)) ||
        project.exists(path))
      continue;
    int score = names_file ? 1 : 0;
    for (const std::string& word : keywords_of(stem_of(path)))
      for (const std::string& asked : survey.keywords)
        score += word.size() >= 4 && asked.starts_with(word) ? 1 : word == asked ? 1 : 0;
    if (score > 0) ranked.emplace_back(-score, std::move(deleted));
  }
  std::ranges::sort(ranked);
  if (ranked.empty() || (ranked.size() > 1 && ranked[0].first == ranked[1].first))
    return std::nullopt;
  const auto& [path, commit] = ranked[0].second;
  return Operation{
      fmt::format("restore {} as it was before the commit {}", path, commit),
      {{"bash", {{"command", fmt::format("git checkout {}^ -- {}", commit, shell::quote(path))}}}},
      {path}};
}

std::optional<Operation> revert_or_pick(const Commit& commit, const StepContext& survey,
                                        ProjectView& project) {
  const GitState& git = project.git_state();
  std::string branch;
  static const RE2 target(R"(\b(?:onto|into|to) (?:the )?`?([\w./-]*\w))");
  const bool reverts = has_phrase(survey.step.action_prose, "revert");
  re2::StringPiece rest(survey.step.text);
  for (std::string name; RE2::FindAndConsume(&rest, target, &name);)
    if (git.refs.contains("refs/heads/" + name) && name != git.branch && !reverts) branch = name;
  if (has_phrase(survey.step.action_prose, "with the message|commits")) return std::nullopt;
  const std::string command = fmt::format(
      "{}git {} {}", branch.empty() ? "" : "git checkout " + shell::quote(branch) + " && ",
      reverts ? "revert --no-edit" : "cherry-pick", commit.hash);
  return Operation{fmt::format("{} “{}”", reverts ? "revert" : "cherry-pick", commit.subject),
                   {{"bash", {{"command", command}}}}};
}

std::optional<Operation> commit(const StepContext& survey, const std::vector<std::string>& earlier,
                                ProjectView& project) {
  const std::vector<const Mention*> values = survey.values();
  if (values.size() != 1 || !values[0]->quoted ||
      !ends_with_phrase(values[0]->before, "message|as|saying"))
    return std::nullopt;
  const auto command = commit_command(survey, earlier, project);
  if (!command) return std::nullopt;
  return Operation{"commit", {{"bash", {{"command", *command + shell::quote(values[0]->text)}}}}};
}

}  // namespace

std::optional<std::string> commit_command(const StepContext& survey,
                                          const std::vector<std::string>& earlier,
                                          ProjectView& project) {
  if (has_phrase(survey.step.action_prose, "all|everything|branch|amend|separate\\w*|staged|each"))
    return std::nullopt;
  std::string unstaged;
  bool any = false;
  for (const auto& [path, code] : project.git_state().dirty) {
    const bool staged = code[0] != ' ' && code[0] != '?';
    const bool wanted =
        survey.may_change(path) && (survey.concerns(path) || std::ranges::count(earlier, path) > 0);
    if (!wanted && staged) return std::nullopt;
    if (wanted && code[1] != ' ') unstaged += " " + shell::quote(path);
    any = any || wanted;
  }
  if (!any) return std::nullopt;
  return (unstaged.empty() ? "" : "git add --" + unstaged + " && ") + "git commit -m ";
}

std::optional<Operation> exact_git_operation(const StepContext& survey,
                                             const std::vector<std::string>& earlier,
                                             ProjectView& project) {
  if (const auto commits = described_commits(survey, project); commits && commits->size() == 1)
    return revert_or_pick(commits->front(), survey, project);
  if (survey.step.verb == "commit") return commit(survey, earlier, project);
  return has_phrase(survey.step.verb, "restore|recover|bring|get") ? restore_file(survey, project)
                                                                   : std::nullopt;
}

}  // namespace rein::harness
