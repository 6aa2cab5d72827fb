#include "harness/attempts/report.hpp"

#include <algorithm>

#include "base/code_fences.hpp"
#include "base/text.hpp"
#include "harness/project_brief.hpp"

namespace rein::harness {

event::RunEnd report_success(std::span<const StepResult> steps, std::vector<std::string> changed,
                             bool git_changed, bool verified) {
  std::vector<std::string> proofs;
  std::vector<std::string> seen;
  for (const StepResult& step : steps) {
    proofs.insert(proofs.end(), step.proofs.begin(), step.proofs.end());
    for (const std::string& fact : step.seen)
      if (std::ranges::count(seen, fact) == 0) seen.push_back(fact);
  }
  std::string text =
      proofs.empty() ? "Applied, but not tested." : fmt::format("Checked: {}.", join(proofs, "; "));
  const bool needless = std::ranges::all_of(
      steps, [](const StepResult& step) { return step.kind == StepResult::Kind::already_done; });
  if (needless) text = "Nothing was left to do.";
  if (!changed.empty()) text += fmt::format(" Changed {}.", some_of(changed, 8, 120));
  if (git_changed) text += " Git's state has changed.";
  if (changed.empty() && !git_changed && !needless) text += " Nothing in the project has changed.";
  if (!seen.empty()) text += fmt::format("\nrein saw that {}.", join(seen, "; "));
  event::RunEnd end{.text = std::move(text), .evidence = {.files_changed = std::move(changed)}};
  if (verified) end.evidence.verified = true;
  return end;
}

event::RunEnd report_failure(const StepResult& failed, std::string_view step,
                             const RunProgress& progress) {
  std::string text =
      progress.not_restored.empty()
          ? "Failed, and nothing in the project was changed"
          : fmt::format("Failed. All is restored but {}, which someone else changed meanwhile",
                        some_of(progress.not_restored, 8, 200));
  text += fmt::format(": {}.", failed.why.message);
  if (!step.empty()) text += fmt::format("\nThe step that failed: {}", excerpt(step, 200));
  for (const std::string& failure : failed.failures)
    text += fmt::format("\n- Discarded, since {}.", failure);
  if (progress.acted_outside)
    text += "\nWhat was done outside the project has not been taken back.";
  if (!failed.best_diff.empty()) add_part(text, "The best attempt:\n" + fenced(failed.best_diff));
  return {.status =
              failed.kind == StepResult::Kind::blocked ? RunStatus::blocked : RunStatus::unfinished,
          .text = std::move(text),
          .why = failed.why,
          .evidence = {.files_changed = progress.not_restored}};
}

}  // namespace rein::harness
