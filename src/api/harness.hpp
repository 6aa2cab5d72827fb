#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "api/completion_check.hpp"
#include "api/guidance.hpp"
#include "api/tool.hpp"

namespace rein {

/// The result of a tool call that a harness made.
struct CallResult {
  Status status = Status::completed;
  std::string text;       ///< As the model would get it: reviewed by hooks, and redacted.
  Error refusal;          ///< If it was blocked.
  bool external = false;  ///< The call acted outside the project, where a trial cannot discard it.

  [[nodiscard]] bool ok() const { return status == Status::completed; }
};

/// What a harness may read and do during one prompt. Use it on the session's thread.
struct RunContext {
  Workspace& workspace;
  UserPrompter& prompter;
  const History& history;
  const std::vector<ToolSpec>& tools;
  std::stop_token stop;
  bool task = false;
  bool planning = false;
  bool may_lead = false;  ///< False where only the model's own answer will do, as under a schema.
  std::string verify;     ///< The user's check, if there is one.

  /// Whether the rules hide a resolved path from the model.
  std::function<bool(const std::string&)> hides;

  /// Makes one model call, which is announced as a step but not added to the history.
  std::function<Result<Reply>(Preamble, const History&)> ask;

  /// Runs a tool call through the gate, without adding to the history. An error must end the run.
  std::function<Result<CallResult>(const std::string& tool, const json::Object& arguments)> call;

  std::function<Result<CallResult>()> run_verify;
  std::function<Result<std::unique_ptr<Trial>>()> begin_trial;
};

/// Adapts the loop to one model: how the model is addressed, what it is told, and which of its
/// answers are accepted. This base class is the plain harness, which adds nothing. Called on the
/// session's thread.
class Harness {
 public:
  virtual ~Harness() = default;

  [[nodiscard]] virtual HarnessKind kind() const { return HarnessKind::plain; }

  /// Returns the spec that the model is shown for `tool`, or nullopt to withhold the tool.
  [[nodiscard]] virtual std::optional<ToolSpec> offer(const Tool& tool, Audience audience) const {
    return tool.offer(audience);
  }

  [[nodiscard]] virtual ToolOptions tool_options() const { return {.line_numbers = true}; }

  /// Whether the reply after an objection that demands action must be a tool call.
  [[nodiscard]] virtual bool forces_calls() const { return false; }

  /// Whether a server should keep the model in memory between requests.
  [[nodiscard]] virtual bool keeps_model_loaded() const { return false; }

  /// Whether a run's status says if the work was done, also when the run is not a task.
  [[nodiscard]] virtual bool judges_every_run() const { return false; }

  [[nodiscard]] virtual std::unique_ptr<Provider> wrap(std::unique_ptr<Provider> model) const {
    return model;
  }

  /// Returns the preamble for the server to cache while the user types, or null for none.
  [[nodiscard]] virtual std::shared_ptr<const Preamble> warm_up(
      const std::shared_ptr<const Preamble>& /*of_loop*/) const {
    return nullptr;
  }

  /// Called before each prompt is recorded. Returns text to append to the prompt.
  virtual std::string begin(const UserMessage& /*prompt*/, RunContext& /*run*/) { return {}; }

  /// Called after the prompt is recorded. Returns the run's end if the harness did the work itself,
  /// or nullopt to leave the work to the loop.
  virtual Result<std::optional<event::RunEnd>> lead(RunContext& /*run*/) { return std::nullopt; }

  /// Returns the harness's own objection, if any, to ending the run with this call-free reply.
  virtual std::optional<Objection> object_to(std::string_view /*reply*/,
                                             const RunState& /*run_state*/, RunContext& /*run*/) {
    return std::nullopt;
  }
};

}  // namespace rein
