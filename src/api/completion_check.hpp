#pragma once

#include <optional>
#include <span>
#include <string>

#include "api/tool.hpp"

/// Decides whether a reply without tool calls may end the run. No I/O.
namespace rein {

/// For the system prompt of a task.
constexpr std::string_view task_instruction =
    "Keep calling tools until every part of the task is done. Then reply `DONE: ` and what you "
    "did; or, if you have tried and it cannot be done, `BLOCKED: ` and why.";

enum class Claim { none, done, blocked };

/// Looks for a line or sentence that starts with DONE: or BLOCKED:. If both occur, BLOCKED wins.
Claim claim_in(std::string_view reply);

/// Whether the reply ends by saying what the model is about to do.
bool announces_action(std::string_view reply);

/// Whether the prompt asks for an answer rather than an action.
bool is_question(std::string_view prompt);

/// Whether the prompt tells the model to create or change something.
bool asks_for_change(std::string_view prompt);

/// Whether the success of `later` shows that the failure of `failed` was dealt with.
/// `all_stages_passed` is that of `later`.
bool resolves(std::string_view later, const ToolOutput::EndedCommand& failed,
              bool all_stages_passed = false);

/// A reason to reject the model's answer and make it continue.
struct Objection {
  std::string cause;    ///< The machine-readable cause of the nudge.
  std::string problem;  ///< For the model, and for the user if the model never fixes it.
  std::string advice;
  bool demands_action = false;
};

struct RunState {
  std::size_t tools_run = 0;
  std::span<const ToolOutput::EndedCommand> unresolved;
  std::string unwritten;    ///< A file whose write or edit failed, with no change or command since.
  bool saw_a_call = false;  ///< Even one that was invalid or blocked.
  bool met_obstacle = false;  ///< A call has failed, or a search has found nothing.
  bool may_have_changed = false;
  std::size_t nudges_in_a_row = 0;
};

/// Objects if the reply describes an action that the model did not take.
std::optional<Objection> action_not_taken(std::string_view reply, const RunState& run_state,
                                          bool task);

/// Objects if the evidence contradicts ending the task.
std::optional<Objection> against_ending(Claim claim, std::string_view reply,
                                        const RunState& run_state);

/// Whether a command line is clearly read-only.
bool changes_nothing(std::string_view line);

}  // namespace rein
