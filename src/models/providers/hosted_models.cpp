#include "models/providers/hosted_models.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "models/providers/presets.hpp"

namespace rein::providers {
namespace {

// List prices of December 2026. Where a longer prompt costs more, the window is the one that the
// listed price covers.
constexpr auto table = std::to_array<HostedModel>({
    {"anthropic", "claude-fable-5-2", 1'000'000, {8, 40, 0.2, 10}},
    {"anthropic", "claude-fable-5-1", 1'000'000, {10, 50, 0.25, 12.5}},
    {"anthropic", "claude-fable-5", 1'000'000, {10, 50, 1, 12.5}},
    {"anthropic", "claude-opus-5-6", 1'000'000, {4, 20, 0.2, 5}},
    {"anthropic", "claude-opus-5-5", 1'000'000, {4, 20, 0.2, 5}},
    {"anthropic", "claude-opus-5", 1'000'000, {5, 25, 0.5, 6.25}},
    {"anthropic", "claude-opus-4-8", 1'000'000, {5, 25, 0.5, 6.25}},
    {"anthropic", "claude-opus-4-7", 1'000'000, {5, 25, 0.5, 6.25}},
    {"anthropic", "claude-opus-4-6", 1'000'000, {5, 25, 0.5, 6.25}},
    {"anthropic", "claude-opus-4-5", 200'000, {5, 25, 0.5, 6.25}},
    {"anthropic", "claude-sonnet-5-6", 1'000'000, {2, 10, 0.1, 2.5}},
    {"anthropic", "claude-sonnet-5-5", 1'000'000, {2, 10, 0.1, 2.5}},
    {"anthropic", "claude-sonnet-5", 1'000'000, {2, 10, 0.2, 2.5}},
    {"anthropic", "claude-sonnet-4-6", 1'000'000, {3, 15, 0.3, 3.75}},
    {"anthropic", "claude-haiku-5-5", 100'000, {0.1, 0.5, 0.01, 0.125}},
    {"anthropic", "claude-haiku-4-5", 200'000, {1, 5, 0.1, 1.25}},
    {"responses", "gpt-6.3-astra", 272'000, {8, 40, 0.4, 10}},
    {"responses", "gpt-6.2-sol", 272'000, {2, 10, 0.1, 2.5}},
    {"responses", "gpt-6.1-terra", 272'000, {1, 5, 0.05, 1.25}},
    {"responses", "gpt-6-luna", 272'000, {0.1, 0.5, 0.01, 0.125}},
    {"responses", "gpt-5.5", 272'000, {5, 30, 0.5, 5}},
    {"responses", "gpt-5.4", 272'000, {2.5, 15, 0.25, 2.5}},
    {"responses", "gpt-5.4-mini", 272'000, {0.75, 4.5, 0.075, 0.75}},
    {"responses", "gpt-5.2", 272'000, {1.75, 14, 0.175, 1.75}},
    {"responses", "gpt-5.1", 272'000, {1.25, 10, 0.125, 1.25}},
    {"responses", "gpt-5", 272'000, {1.25, 10, 0.125, 1.25}},
    {"responses", "gpt-5-mini", 272'000, {0.25, 2, 0.025, 0.25}},
    {"responses", "gpt-4.1", 1'047'576, {2, 8, 0.5, 2}},
    {"responses", "gpt-4.1-mini", 1'047'576, {0.4, 1.6, 0.1, 0.4}},
    {"responses", "gpt-4o", 128'000, {2.5, 10, 1.25, 2.5}},
    {"responses", "gpt-4o-mini", 128'000, {0.15, 0.6, 0.075, 0.15}},
    {"gemini", "gemini-4-argon", 1'048'576, {4, 20, 0.2, 4}},
    {"gemini", "gemini-3.8-flash", 1'048'576, {0.75, 3.75, 0.075, 0.75}},
    {"gemini", "gemini-flash-latest", 1'048'576, {1.5, 9, 0.15, 1.5}},
    {"deepseek", "deepseek-v4-pro", 1'000'000, {1.32, 3.96, 0.044, 1.32}},
    {"deepseek", "deepseek-flash", 1'000'000, {0.3, 1.2, 0.006, 0.3}},
    {"mistral", "mistral-large-latest", 1'048'576, {0.7, 2.1, 0.07, 0.7}},
    {"mistral", "mistral-medium-latest", 262'144, {1.5, 7.5, 0.15, 1.5}},
    {"mistral", "mistral-small-latest", 262'144, {0.15, 0.6, 0.015, 0.15}},
    {"groq", "openai/gpt-oss-120b", 131'072, {0.33, 0.71, 0.17, 0.33}},
    {"groq", "openai/gpt-oss-20b", 131'072, {0.17, 0.36, 0.09, 0.17}},
});

}  // namespace

const HostedModel* find_hosted_model(std::string_view name) {
  const auto* found = std::ranges::find_if(table, [&](const HostedModel& model) {
    if (!name.starts_with(model.name)) return false;
    return name == model.name || name.substr(model.name.size()).starts_with("-20");
  });
  return found == table.end() ? nullptr : found;
}

bool has_open_weights(const HostedModel& model) {
  const Preset* preset = find_preset(model.provider);
  return preset != nullptr && preset->open_weights;
}

bool is_hosted_only(std::string_view name) {
  static const RE2 closed_family(
      R"((?i)(^|[/.:])(claude-|gpt-[3-9]|chatgpt-|o[134](-mini|-pro|-20|$)|gemini-|grok-[3-9]))");
  if (RE2::PartialMatch(name, closed_family)) return true;
  // The name of a model with open weights may refer to a local copy.
  const HostedModel* known = find_hosted_model(name.substr(name.rfind('/') + 1));
  return known != nullptr && !has_open_weights(*known);
}

double cost_of(const Usage& usage, const config::Price& price) {
  const auto part = [](std::size_t tokens, double rate) {
    return static_cast<double>(tokens) * rate;
  };
  const std::size_t fresh = usage.input - std::min(usage.input, usage.cached + usage.cache_written);
  return (part(fresh, price.input) + part(usage.cached, price.cached) +
          part(usage.cache_written, price.cache_write) + part(usage.output, price.output)) /
         1e6;
}

}  // namespace rein::providers
