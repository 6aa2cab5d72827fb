#include "harness/harness_choice.hpp"

#include "harness/attempts/attempts_harness.hpp"

namespace rein::harness {
namespace {

/// Models that are sold as 4B have up to 4.7 billion parameters.
constexpr std::uint64_t most_for_attempts = 5'000'000'000;

}  // namespace

std::unique_ptr<Harness> make(HarnessKind kind, const HarnessOptions& options) {
  switch (kind) {
    case HarnessKind::plain:
      return std::make_unique<Harness>();
    case HarnessKind::guided:
      return std::make_unique<GuidedHarness>(options);
    case HarnessKind::attempts:
      return std::make_unique<AttemptsHarness>(options);
  }
  std::unreachable();
}

HarnessKind kind_for(const ModelInfo& model) {
  if (model.hosted) return HarnessKind::plain;
  if (model.parameters > 0 && model.parameters < most_for_attempts) return HarnessKind::attempts;
  return model.nearby ? HarnessKind::guided : HarnessKind::plain;
}

std::string reason_for(const ModelInfo& model) {
  if (model.hosted) return "it is a hosted model";
  if (model.parameters > 0)
    return fmt::format("the model has {:.1f} billion parameters",
                       static_cast<double>(model.parameters) / 1e9);
  return fmt::format("it is a {} model of unknown size", model.nearby ? "local" : "remote");
}

}  // namespace rein::harness
