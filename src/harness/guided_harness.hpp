#pragma once

#include "harness/harness_choice.hpp"
#include "harness/postconditions.hpp"

namespace rein::harness {

/// The harness in which the model drives the tool loop, with help. It adds a project brief to the
/// prompt, repairs or rejects malformed calls, and checks the request's postconditions before a
/// task may end.
class GuidedHarness : public Harness {
 public:
  explicit GuidedHarness(HarnessOptions options) : options_(std::move(options)) {}

  [[nodiscard]] HarnessKind kind() const override { return HarnessKind::guided; }
  [[nodiscard]] std::optional<ToolSpec> offer(const Tool& tool, Audience audience) const override;
  [[nodiscard]] ToolOptions tool_options() const override;
  [[nodiscard]] bool forces_calls() const override { return options_.guidance.constrain; }
  [[nodiscard]] bool keeps_model_loaded() const override { return true; }
  [[nodiscard]] std::unique_ptr<Provider> wrap(std::unique_ptr<Provider> model) const override;

  [[nodiscard]] std::shared_ptr<const Preamble> warm_up(
      const std::shared_ptr<const Preamble>& of_loop) const override {
    return of_loop;
  }

  std::string begin(const UserMessage& prompt, RunContext& run) override;
  std::optional<Objection> object_to(std::string_view reply, const RunState& run_state,
                                     RunContext& run) override;

 protected:
  [[nodiscard]] const HarnessOptions& options() const { return options_; }

  /// Clears the previous prompt's state, and records whether this prompt calls for an action or a
  /// change.
  void expect_of(const UserMessage& prompt, const RunContext& run);

 private:
  std::optional<Objection> against_block(std::string_view reply, const RunState& run_state) const;
  std::optional<Objection> unmet_expectation(RunContext& run);

  HarnessOptions options_;

  /// State of the current prompt.
  ParsedRequest request_;
  std::vector<std::pair<StepContext, std::vector<Expectation>>> expected_;
  bool lacks_premise_ = false;
  bool expects_action_ = false;
  bool expects_change_ = false;
};

}  // namespace rein::harness
