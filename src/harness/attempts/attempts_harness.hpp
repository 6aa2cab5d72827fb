#pragma once

#include "harness/attempts/step_solver.hpp"
#include "harness/guided_harness.hpp"

namespace rein::harness {

/// For a model that is too small to lead. rein splits the request into steps, asks one small
/// question at a time, tries each answer, judges its effect and writes the report. What it cannot
/// split up is left to the guided loop.
class AttemptsHarness final : public GuidedHarness {
 public:
  using GuidedHarness::GuidedHarness;

  [[nodiscard]] HarnessKind kind() const override { return HarnessKind::attempts; }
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

  /// These are about the prompt under way.
  Route route_ = Route::loop;
  ParsedRequest request_;
  std::string notes_;     ///< What was added to it.
  History earlier_;       ///< The last turns, shortened.
  std::string referent_;  ///< Their text, in which to find what "it" is.
  std::optional<ProjectView> project_;

  std::string last_notice_;
};

}  // namespace rein::harness
