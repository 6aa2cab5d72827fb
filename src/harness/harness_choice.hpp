#pragma once

#include <memory>
#include <string>

#include "api/harness.hpp"

/// The three harnesses, and which of them a model gets.
namespace rein::harness {

struct HarnessOptions {
  Guidance guidance;
  std::string instructions;  ///< The user's `system` prompt, and the project's AGENTS.md.
};

std::unique_ptr<Harness> make(HarnessKind kind, const HarnessOptions& options);

/// Goes by the model, and not by its address.
HarnessKind kind_for(const ModelInfo& model);

/// Why, as the end of a sentence.
std::string reason_for(const ModelInfo& model);

}  // namespace rein::harness
