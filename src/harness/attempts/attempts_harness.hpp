#pragma once

#include "harness/attempts/step_solver.hpp"
#include "harness/guided_harness.hpp"

/// This folder implements the attempts harness, for very small models. Each step of a request is
/// done by an exact operation that needs no model (exact_operations.hpp), or by asking the model
/// small questions (questions.hpp). step_solver.hpp applies each answer in a trial, judges its
/// effect, and keeps or discards it.
namespace rein::harness {

/// The harness for a model that is too small to drive the tool loop. It splits the request into
/// steps, solves each with small questions to the model, and writes the report. Requests that it
/// cannot split up go to the guided loop.
class AttemptsHarness final : public GuidedHarness {
 public:
  using GuidedHarness::GuidedHarness;

  [[nodiscard]] HarnessKind kind() const override { return HarnessKind::attempts; }
  [[nodiscard]] bool judges_every_run() const override { return true; }
  [[nodiscard]] std::unique_ptr<Provider> wrap(std::unique_ptr<Provider> model) const override;
  [[nodiscard]] std::shared_ptr<const Preamble> warm_up(
      const std::shared_ptr<const Preamble>& of_loop) const override;

  std::string begin(const UserMessage& prompt, RunContext& run) override;
  Result<std::optional<event::RunEnd>> lead(RunContext& run) override;

 private:
  enum class Route { loop, answer, steps };

  Route route_for(RunContext& run);
  [[nodiscard]] std::string system_prompt(std::string_view role) const;
  Result<event::RunEnd> answer(RunContext& run);
  Result<event::RunEnd> do_steps(Trial& whole, RunProgress& progress, RunContext& run);

  /// State of the current prompt.
  Route route_ = Route::loop;
  ParsedRequest request_;
  std::string notes_;     ///< The text that was added to the user's prompt.
  History earlier_;       ///< The last turns, shortened.
  std::string referent_;  ///< The last turn's text, for resolving "it".
  std::optional<ProjectView> project_;

  std::string last_notice_;
};

}  // namespace rein::harness
