#pragma once

#include "harness/harness_choice.hpp"
#include "harness/postconditions.hpp"

namespace rein::harness {

/// The model leads, with tools. It gets a brief, its slips are repaired or sent back, and the end
/// of a task is held against what the request says must be true afterwards.
class GuidedHarness : public Harness {
 public:
  explicit GuidedHarness(HarnessOptions options) : options_(std::move(options)) {}

  [[nodiscard]] HarnessKind kind() const override { return HarnessKind::guided; }
  [[nodiscard]] Guidance guidance() const override { return options_.guidance; }
  [[nodiscard]] std::unique_ptr<Provider> wrap(std::unique_ptr<Provider> model) const override;

  [[nodiscard]] std::shared_ptr<const Preamble> warm_up(
      const std::shared_ptr<const Preamble>& of_loop) const override {
    return of_loop;
  }

  std::string begin(const UserMessage& prompt, RunContext& run) override;
  std::optional<Objection> object_to(std::string_view reply, const RunState& standing,
                                     RunContext& run) override;

 protected:
  [[nodiscard]] const HarnessOptions& options() const { return options_; }

  /// Forgets the last prompt, and notes what kind of reply this one calls for.
  void expect_of(const UserMessage& prompt, const RunContext& run);

 private:
  std::optional<Objection> against_block(std::string_view reply, const RunState& standing) const;
  std::optional<Objection> unmet_expectation(RunContext& run);

  HarnessOptions options_;

  /// These are about the prompt under way.
  ParsedRequest request_;
  std::vector<std::pair<StepContext, std::vector<Expectation>>> expected_;
  bool lacks_premise_ = false;
  bool expects_action_ = false;
  bool expects_change_ = false;
};

}  // namespace rein::harness
