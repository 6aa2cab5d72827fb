#include "harness/git_history.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rein::harness {
namespace {

/// How many of the latest commits are searched by their changes as well as by their subjects.
constexpr std::size_t most_patches = 30;

/// Counts the `wanted` words in `text`. Words with the same first five letters, such as "notify"
/// and "notification", count as one.
int shared_words(const Keywords& wanted, std::string_view text) {
  const Keywords present = keywords_of(text);
  return static_cast<int>(std::ranges::count_if(wanted, [&](const std::string& word) {
    return std::ranges::any_of(
        present, [&](const std::string& one) { return one.substr(0, 5) == word.substr(0, 5); });
  }));
}

int unmatched_words(std::string_view subject, const Step& step) {
  const std::string request = lower(step.text);
  return static_cast<int>(std::ranges::count_if(
      split(subject, ' '), [&](std::string_view word) { return !request.contains(lower(word)); }));
}

/// Returns the paths and the first lines that a commit changed.
std::string changed_text(const std::string& hash, ProjectView& project) {
  const std::string patch =
      project.git({"show", "--format=", "--no-ext-diff", "--no-textconv", "-U0", hash})
          .value_or("");
  std::string text;
  for (const std::string_view line : split_lines(patch))
    if (text.size() < 1000 && (line.starts_with('+') || line.starts_with('-')))
      text.append("\n").append(line);
  return text;
}

}  // namespace

bool creates_ref(const Step& step) {
  return step.verb == "tag" || (has_phrase(step.verb, "create|make|put|add|start") &&
                                has_phrase(step.action_wording, "tag|branch"));
}

std::optional<std::vector<Commit>> described_commits(const StepContext& context,
                                                     ProjectView& project) {
  const Step& step = context.step;
  const bool applies =
      has_phrase(
          step.action_wording,
          "cherry-?pick|backport|(revert|bring|apply|copy|port) .*commit|revert (it|that)") &&
      !has_phrase(step.action_wording, "(to|from|at|as of) (the|that) commit");
  if (context.topic != StepContext::Topic::git || step.forbids("commit|committing") ||
      !(applies || (creates_ref(step) &&
                    has_phrase(step.action_wording,
                               "commit (that|which|where|whose|with|titled|named|called)"))) ||
      has_phrase(step.action_wording, "(before|after|parent of) (the|that) commit") ||
      !has_phrase(step.wording, "commit|cherry-?pick|backport") ||
      has_phrase(step.text,
                 "(last|latest|previous|recent|newest|first|second)( \\w+)? "
                 "commits?|tip|head|[0-9a-f]{7,40}"))
    return std::nullopt;
  std::string known =
      "tag annotated lightweight create put named called commit revert cherry pick backport branch "
      "onto added changed new history git undo "
      "introduced bring apply copy port bug fixes message subject over rewriting track down find "
      "did whole broke things landed";
  for (const auto& [name, ref] : project.git_state().refs) known += " " + name;
  Keywords wanted = context.keywords;
  for (const std::string& word : keywords_of(known)) wanted.erase(word);
  if (wanted.empty()) return std::nullopt;
  const std::string log = project
                              .git({"log", "--all", applies ? "--min-parents=1" : "--min-parents=0",
                                    "-2000", "--name-only", "--format=%x00%h %s"})
                              .value_or("");
  std::vector<Commit> best;
  std::pair best_score(1, 0);
  std::size_t patches = 0;
  for (const std::string_view entry : split(log, '\0')) {
    const std::string_view line = entry.substr(0, entry.find('\n'));
    Commit commit{std::string(line.substr(0, line.find(' '))),
                  std::string(line.substr(line.find(' ') + 1))};
    // A large commit's paths fit any request, and a small one's subject may hide what it did.
    std::string text = commit.subject;
    if (const std::size_t lines = split_lines(entry).size(); lines < 20 && !line.empty())
      text += lines > 2 && ++patches <= most_patches ? changed_text(commit.hash, project)
                                                     : std::string(entry.substr(line.size()));
    // One shared word is not enough: "the payment page" must not match "Add login page".
    const int shared = shared_words(wanted, text);
    if (shared < 2 && 2 * shared <= std::ssize(wanted)) continue;
    const int in_subject =
        shared_words(wanted, commit.subject) +
        static_cast<int>(std::ranges::count_if(context.values(), [&](const Mention* value) {
          return has_word(commit.subject, value->text);
        }));
    // Among equals, prefer the subject that says the least that the request does not.
    const std::pair score(in_subject + (2 * shared),
                          in_subject == 0 ? 0 : -unmatched_words(commit.subject, step));
    if (score > best_score) best.clear();
    if (score >= best_score) best.push_back(std::move(commit));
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
