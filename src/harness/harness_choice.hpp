#pragma once

#include <memory>
#include <string>

#include "api/harness.hpp"

/// A harness adapts the agent loop to a model's ability. This folder chooses one of three: plain
/// (no help), guided (the model drives the loop, with a project brief and checks) and attempts
/// (rein drives, see attempts/). It also holds the analysis that the last two share: parsing a
/// request into steps, resolving them against the project, and deriving their pre- and
/// postconditions.
namespace rein::harness {

struct HarnessOptions {
  Guidance guidance;
  std::string instructions;  ///< The user's `system` prompt, and the project's AGENTS.md.
};

std::unique_ptr<Harness> make(HarnessKind kind, const HarnessOptions& options);

/// Chooses the default harness by the model's size and whether it is hosted. Whether the server is
/// local matters only when the model is large or of unknown size.
HarnessKind kind_for(const ModelInfo& model);

/// Explains the choice of `kind_for`, as a clause that can end a sentence.
std::string reason_for(const ModelInfo& model);

}  // namespace rein::harness
