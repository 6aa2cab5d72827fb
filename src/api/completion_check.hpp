#pragma once

#include <optional>
#include <span>
#include <string>

#include "api/tool.hpp"

/// Whether a reply with no call may end the run. No I/O.
namespace rein {

/// For the system prompt of a task.
constexpr std::string_view task_instruction =
    "Keep calling tools until every part of the task is done. Then reply `DONE: ` and what you "
    "did; or, if you have tried and it cannot be done, `BLOCKED: ` and why.";

enum class Claim { none, done, blocked };

/// From a line or a sentence that starts with DONE: or BLOCKED:. With both, it is blocked.
Claim claim_in(std::string_view reply);

/// Whether it ends by saying what it is about to do.
bool announces_action(std::string_view reply);

/// Whether it asks for words rather than deeds.
bool is_question(std::string_view prompt);

/// Whether it tells the model to make or alter something.
bool asks_for_change(std::string_view prompt);

/// Whether the success of `later` shows that the failure of `failed` was dealt with.
bool resolves(std::string_view later, const ToolOutput::Command& failed);

/// A reason to send the model back.
struct Objection {
  std::string cause;    ///< The nudge's, for programs.
  std::string problem;  ///< For the model, and for the user if the model never fixes it.
  std::string advice;
  bool demands_action = false;
};

struct RunState {
  std::size_t tools_run = 0;
  std::span<const ToolOutput::Command> unresolved;
  std::string unwritten;    ///< A file whose write or edit failed, with no change or command since.
  bool saw_a_call = false;  ///< Even one that was invalid or blocked.
  bool met_obstacle = false;  ///< A call has failed, or a search has found nothing.
  bool may_have_changed = false;
  std::size_t nudges_in_a_row = 0;
};

/// An action that was only written about.
std::optional<Objection> action_not_taken(std::string_view reply, const RunState& standing,
                                          bool task);

/// What the evidence has against the end of a task.
std::optional<Objection> against_ending(Claim claim, std::string_view reply,
                                        const RunState& standing);

/// Whether a command line plainly only looks.
bool changes_nothing(std::string_view line);

}  // namespace rein
