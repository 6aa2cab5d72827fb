#include "harness/git_history.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rein::harness {

std::optional<std::vector<Commit>> described_commits(const StepContext& survey,
                                                     ProjectView& project) {
  const Step& step = survey.step;
  if (survey.topic != StepContext::Topic::git || step.forbids("commit|committing") ||
      !has_phrase(
          step.action_prose,
          "cherry-?pick|backport|(revert|bring|apply|copy|port) .*commit|revert (it|that)") ||
      has_phrase(step.action_prose, "(to|from|before|at|as of) (the|that) commit") ||
      !has_phrase(step.prose, "commit|cherry-?pick|backport") ||
      has_phrase(step.text,
                 "(last|latest|previous|recent|newest|first|second)( \\w+)? "
                 "commits?|tip|head|[0-9a-f]{7,40}"))
    return std::nullopt;
  std::string known =
      "commit revert cherry pick backport branch onto added changed new history git undo "
      "introduced bring apply copy port bug fixes message subject over";
  for (const auto& [name, ref] : project.git_state().refs) known += " " + name;
  // Take the keywords from the action clauses, or from the context if the actions have none.
  Keywords wanted;
  for (const Clause::Role role : {Clause::Role::action, Clause::Role::context}) {
    if (!wanted.empty()) break;
    for (const Clause& clause : step.clauses)
      if (clause.role == role) wanted.merge(keywords_of(clause.text));
    for (const std::string& word : keywords_of(known)) wanted.erase(word);
  }
  if (wanted.empty()) return std::nullopt;
  const std::string log =
      project.git({"log", "--all", "-2000", "--name-only", "--format=%x00%h %s"}).value_or("");
  std::vector<Commit> best;
  int best_score = 1;
  for (const std::string_view commit : split(log, '\0')) {
    const std::string_view line = commit.substr(0, commit.find('\n'));
    const std::string_view subject = line.substr(line.find(' ') + 1);
    // One shared word is not enough: "the payment page" must not match "Add login page".
    const int shared = overlap(wanted, commit.substr(line.size() - subject.size()));
    if (shared < 2 && 2 * shared <= std::ssize(wanted)) continue;
    const int score = (2 * overlap(wanted, subject)) + shared;
    if (score > best_score) best.clear();
    if (score >= best_score)
      best.push_back({std::string(line.substr(0, line.find(' '))), std::string(subject)});
    best_score = std::max(best_score, score);
  }
  return best;
}

std::vector<std::pair<std::string, std::string>> deleted_files(ProjectView& project) {
  const std::string log = project
                              .git({"-c", "core.quotePath=false", "log", "-500", "--diff-filter=D",
                                    "--name-only", "--relative", "--format=\t%h"})
                              .value_or("");
  std::vector<std::pair<std::string, std::string>> deleted;
  std::string commit;
  for (const std::string_view line : split_lines(log))
    if (line.starts_with('\t'))
      commit = line.substr(1);
    else if (!line.empty() && deleted.size() < 2000 && !project.hides(line))
      deleted.emplace_back(line, commit);
  return deleted;
}

}  // namespace rein::harness
