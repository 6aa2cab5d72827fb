#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "api/completion_check.hpp"

namespace rein {

/// How a call that a harness made has ended.
struct CallResult {
  Status status = Status::completed;
  std::string text;       ///< As the model would get it: reviewed by hooks, and redacted.
  Error refusal;          ///< If it was blocked.
  bool external = false;  ///< It acted beyond the project, where no trial can discard it.

  [[nodiscard]] bool ok() const { return status == Status::completed; }
};

/// What a harness may know and do during one prompt. For the session's thread.
struct RunContext {
  Workspace& workspace;
  UserPrompter& person;
  const Secrets& secrets;
  const History& history;
  const std::vector<ToolSpec>& tools;
  std::stop_token stop;
  bool task = false;
  bool planning = false;
  bool may_lead = false;  ///< False where only the model's own answer will do, as under a schema.
  std::string verify;     ///< The user's check, if there is one.

  /// Whether the rules keep a resolved path from the model.
  std::function<bool(const std::string&)> hides;

  /// One model call that is announced as a step, and leaves the history alone.
  std::function<Result<Reply>(Preamble, const History&)> ask;

  /// Takes a call through the gate, and leaves the history alone. An error must end the run.
  std::function<Result<CallResult>(const std::string& tool, const json::Object& arguments)> call;

  std::function<Result<CallResult>()> run_verify;
  std::function<Result<std::unique_ptr<Trial>>()> begin_trial;
};

/// What stands between the loop and one model: how the model is addressed, what it is told, and
/// which of its answers are accepted. This class is the plain harness, which adds nothing.
/// Called on the session's thread.
class Harness {
 public:
  virtual ~Harness() = default;

  [[nodiscard]] virtual HarnessKind kind() const { return HarnessKind::plain; }

  /// How much help the tools and the retries give.
  [[nodiscard]] virtual Guidance guidance() const { return Guidance::none(); }

  [[nodiscard]] virtual std::unique_ptr<Provider> wrap(std::unique_ptr<Provider> model) const {
    return model;
  }

  /// What the server should read while the person types; null for nothing.
  [[nodiscard]] virtual std::shared_ptr<const Preamble> warm_up(
      const std::shared_ptr<const Preamble>& /*of_loop*/) const {
    return nullptr;
  }

  /// Before each prompt is recorded. Returns text to add to it.
  virtual std::string begin(const UserMessage& /*prompt*/, RunContext& /*run*/) { return {}; }

  /// After the prompt is recorded. Returns the run's end if the harness has done the work itself,
  /// and nothing to leave it to the loop.
  virtual Result<std::optional<event::RunEnd>> lead(RunContext& /*run*/) { return std::nullopt; }

  /// A reason of its own not to end the run with a reply that has no call.
  virtual std::optional<Objection> object_to(std::string_view /*reply*/,
                                             const RunState& /*standing*/, RunContext& /*run*/) {
    return std::nullopt;
  }
};

}  // namespace rein
