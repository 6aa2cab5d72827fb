#include "agent/evidence.hpp"

#include <algorithm>

#include "base/random_id.hpp"
#include "base/text.hpp"

namespace rein::agent {

void EvidenceCollector::observe(std::span<const CallOutcome> outcomes, WallTime started) {
  std::string step;
  bool waited = false;
  for (const CallOutcome& outcome : outcomes) {
    observe(outcome, started);
    waited = waited || outcome.output.waited;
    // Ignore the saved file's name, which differs each time the output is long.
    const ToolOutput& output = outcome.output;
    const std::string text =
        output.saved.empty() ? output.text : replace_all(output.text, output.saved, "");
    step +=
        fingerprint(outcome.call.name) + fingerprint(outcome.call.arguments) + fingerprint(text);
  }
  for (std::size_t period = 1; period <= echoes_.size(); ++period) {
    std::size_t& run = echoes_.at(period - 1);
    run = !waited && period <= recent_.size() && recent_[period - 1] == step ? run + 1 : 0;
  }
  recent_.push_front(std::move(step));
  if (recent_.size() > echoes_.size()) recent_.pop_back();
}

void EvidenceCollector::adopt(const Evidence& evidence) {
  evidence_.tools_run += evidence.tools_run;
  if (evidence.tools_run > 0 && evidence_.verified == true) evidence_.verified.reset();
  changed_.insert(evidence.files_changed.begin(), evidence.files_changed.end());
  for (const std::string& line : evidence.failed_commands) delegated_.push_back({line, true});
}

void EvidenceCollector::observe(const ToolOutput::EndedCommand& command) {
  for (auto* failures : {&unresolved_, &delegated_})
    std::erase_if(*failures, [&](const ToolOutput::EndedCommand& failed) {
      if (command.failed) return command.line == failed.line;
      // The stage that failed behind a pipe may be the one whose outcome was not seen this time.
      if (command.inconclusive && !failed.failed_stage.empty() &&
          trim(command.line) == trim(failed.line))
        return false;
      return resolves(command.line, failed, command.all_stages_passed);
    });
  if (command.failed) unresolved_.push_back(command);
}

std::size_t EvidenceCollector::repeats() const {
  std::size_t most = 0;
  for (std::size_t period = 1; period <= echoes_.size(); ++period)
    most = std::max(most, echoes_.at(period - 1) / period);
  return most + 1;
}

void EvidenceCollector::observe(const CallOutcome& outcome, WallTime started) {
  const ToolOutput& output = outcome.output;
  met_obstacle_ = met_obstacle_ || output.status != Status::completed || output.found_nothing;
  last_call_blocked_ =
      output.status == Status::blocked ? std::optional(outcome.refusal) : std::nullopt;
  if (outcome.effect.kind == Effect::Kind::write && output.status != Status::completed)
    unwritten_ = workspace_.shown(outcome.effect.subject);
  else if (output.status == Status::completed && !outcome.effect.only_reads())
    unwritten_.clear();
  if (!outcome.executed) return;
  ++evidence_.tools_run;
  if (output.delegated) adopt(*output.delegated);
  if (evidence_.verified == true)
    evidence_.verified.reset();  // The check passed on an earlier state of the project.
  // Any call that succeeds resolves a failure to look something up.
  if (output.command || output.status == Status::completed)
    observe(output.command.value_or(ToolOutput::EndedCommand()));
  if (outcome.effect.kind == Effect::Kind::write && output.status == Status::completed)
    changed_.insert(outcome.effect.subject);
  const bool may_write =
      outcome.effect.kind == Effect::Kind::declared && !outcome.effect.only_reads();
  if (outcome.effect.kind == Effect::Kind::execute || may_write || output.command)
    commands_ran_ = {commands_ran_ ? commands_ran_->first : started, workspace_.now()};
  const bool runs = outcome.effect.kind == Effect::Kind::execute;
  acted_ = acted_ || may_write ||
           (runs ? !changes_nothing(outcome.effect.subject) : output.command.has_value());
  if (!output.command) return;
  if (output.command->failed)
    last_command_failed_ = output.command->line;
  else if (!output.command->inconclusive ||
           std::ranges::count(unresolved_, last_command_failed_.value_or(""),
                              &ToolOutput::EndedCommand::line) == 0)
    last_command_failed_.reset();
}

event::RunEnd EvidenceCollector::report(event::RunEnd end, const std::stop_token& stop) {
  if (commands_ran_ && !stop.stop_requested())
    for (std::string& path :
         workspace_.changed_between(commands_ran_->first, commands_ran_->second, stop))
      changed_.insert(std::move(path));
  end.evidence = evidence_;
  for (const auto* failures : {&delegated_, &unresolved_})
    for (const ToolOutput::EndedCommand& failed : *failures) {
      std::erase(end.evidence.failed_commands, failed.line);
      end.evidence.failed_commands.push_back(failed.line);
    }
  for (const std::string& path : changed_)
    end.evidence.files_changed.push_back(workspace_.shown(path));
  if (commands_ran_)
    for (const std::string& path : workspace_.removed_in_turn())
      end.evidence.files_removed.push_back(workspace_.shown(path));

  if (end.status != RunStatus::completed && end.status != RunStatus::unfinished) return end;
  if (end.status == RunStatus::completed && evidence_.verified == true) return end;
  if (last_call_blocked_) {
    end.status = RunStatus::blocked;
    end.why = {"the last tool call was blocked: " + last_call_blocked_->message,
               last_call_blocked_->hint};
  } else if (end.status == RunStatus::completed && last_command_failed_ && !changed_.empty()) {
    end.status = RunStatus::unfinished;
    end.why = {fmt::format("files changed, and the last command failed: {}",
                           excerpt(*last_command_failed_, 200))};
  }
  return end;
}

}  // namespace rein::agent
