#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/attempts/apply_block.hpp"
#include "harness/attempts/unwanted_changes.hpp"

namespace rein::harness {

/// A small prompt for the model, whose answer is one fenced code block.
struct Question {
  std::string context;      ///< Shown to the model before the task.
  std::string instruction;  ///< Shown to the model after the task.
  std::string language;
  std::string start;  ///< The prefilled start of the block.
  bool one_line = false;
  std::size_t most_tokens = 0;
  /// A small model repeats its mistakes on this kind of question, so two matching answers do not
  /// confirm each other. Confirmation must come from the next question.
  bool error_prone = false;
  /// The question has a hint with the command to use, which deletes nothing, and the request has no
  /// condition that the command could miss. If the next question gives no usable answer, a second
  /// answer to this one may then confirm the first after all.
  bool has_reliable_hint = false;

  /// Converts the block to tool calls. Returns no calls if the block would change nothing.
  std::function<Calls(std::string_view block)> calls_for;
  AllowedChanges allowance;
};

/// Returns the questions that could solve a step, the most promising first. `failure` is the output
/// of a check that the step must make pass, `done` holds the commands that ran for earlier steps,
/// and `changed` the paths that those changed. The step's context must outlive the questions.
std::vector<Question> questions_for(const StepContext& context, const std::string& failure,
                                    const std::vector<std::string>& done,
                                    const std::vector<std::string>& changed, ProjectView& project);

/// Removes from a shell block the commands that the step did not ask for or that have already run.
std::string clean_commands(std::string_view block, const Step& step, bool about_git,
                           const std::vector<std::string>& done);

/// Returns the questions for a step that changes file content. Defined in edit_questions.cpp.
std::vector<Question> edit_questions(const StepContext& context, const std::string& failure,
                                     const std::vector<std::string>& changed, ProjectView& project);

}  // namespace rein::harness
