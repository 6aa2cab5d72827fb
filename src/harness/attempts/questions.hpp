#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/attempts/apply_block.hpp"
#include "harness/attempts/unwanted_changes.hpp"

namespace rein::harness {

/// One small thing to ask of the model, whose answer is one fenced block.
struct Question {
  std::string context;      ///< What the model is shown before the task,
  std::string instruction;  ///< and told after it.
  std::string language;
  std::string start;  ///< How the block begins.
  bool one_line = false;
  std::size_t most_tokens = 0;
  /// A small model repeats its mistakes in this form, so two answers to it do not confirm each
  /// other. The second opinion comes from the next question.
  bool error_prone = false;

  /// Turns the block into tool calls. None means that it would change nothing.
  std::function<Calls(std::string_view block)> calls_for;
  AllowedChanges allowance;
};

/// The ways in which a step can be put to the model, the most promising first. `failure` is the
/// output of a check that the step must make pass, `done` holds the commands that ran for earlier
/// steps, and `changed` the paths that those changed. The questions borrow `survey`.
std::vector<Question> questions_for(const StepContext& survey, const std::string& failure,
                                    const std::vector<std::string>& done,
                                    const std::vector<std::string>& changed, ProjectView& project);

/// The lines of a shell block without those that the model has invented or that ran already.
std::string clean_commands(std::string_view block, const Step& step, bool about_git,
                           const std::vector<std::string>& done);

/// The questions for a change to the content of files. They are in edit_questions.cpp.
std::vector<Question> edit_questions(const StepContext& survey, const std::string& failure,
                                     ProjectView& project);

}  // namespace rein::harness
