#include "agent/model_binding.hpp"

#include <algorithm>
#include <set>

namespace rein::agent {
namespace {

/// Joins the instructions of those `tools` that are `offered`, each text once.
std::string instructions_of(const Tools& tools, const std::vector<ToolSpec>& offered,
                            Audience audience) {
  std::string all;
  std::set<std::string> seen{""};
  for (const auto& tool : tools)
    if (std::ranges::count(offered, tool->spec().name, &ToolSpec::name) > 0)
      if (const auto [text, is_new] = seen.insert(tool->instructions(audience)); is_new)
        all.append("\n\n").append(*text);
  return all;
}

}  // namespace

Result<> ModelBinding::change(const std::string& name, const std::stop_token& stop) {
  if (stop.stop_requested()) return cancelled();
  const ModelSetup& setup = parts_.setup;
  const bool inherited = parts_.inherited != nullptr;
  auto provider =
      inherited ? std::move(parts_.inherited) : setup.connect(name, parts_.broker, stop);
  if (!provider) return std::unexpected(provider.error());
  name_ = name;
  outdated_ = false;
  harness_ = setup.harness((*provider)->info());
  // The plug-ins wrap innermost, so that their transforms see the final request.
  if (!inherited) provider = harness_->wrap(parts_.plugins.wrap(std::move(*provider)));
  const ModelInfo& info = (*provider)->info();
  if (!inherited && (!info.tools || !info.shows_calls))
    parts_.journal.notice(
        Level::warn,
        fmt::format("{} {}. Pass --harness guided, or pick another --model.", info.choice.model,
                    info.tools
                        ? "has a chat template with no tools, so it may be unable to call tools"
                        : "cannot call tools, so it can only talk"));
  compactor_.reset();
  client_ =
      std::make_unique<ModelClient>(std::move(*provider), parts_.journal, parts_.secrets,
                                    parts_.usage_tracker, parts_.plugins, parts_.guards.agent().id);
  reset_system_prompt();
  return {};
}

void ModelBinding::reconfigure(ModelSetup setup, bool changes_model) {
  setup.overrides->thinking = parts_.setup.overrides->thinking;
  parts_.setup = std::move(setup);
  if (changes_model) name_.clear();
  outdated_ = true;
}

Result<> ModelBinding::set_thinking(std::optional<Thinking> level, const std::stop_token& stop) {
  ModelOverrides& overrides = *parts_.setup.overrides;
  const std::optional<Thinking> old = std::exchange(overrides.thinking, level);
  if (client_) overrides.pinned = client_->info().choice;
  auto changed = change(std::string(name_), stop);
  overrides.pinned.reset();
  if (!changed) overrides.thinking = old;
  return changed;
}

std::optional<Thinking> ModelBinding::thinking() const {
  const ModelSetup& setup = parts_.setup;
  return setup.overrides->thinking || !setup.thinking ? setup.overrides->thinking
                                                      : setup.thinking(name_);
}

Result<> ModelBinding::prepare(const std::string& closing, const std::stop_token& stop) {
  // Start the plug-ins first, since one of them may answer a question about the model.
  const auto added = parts_.plugins.contributions(stop);
  if (!client_ || outdated_) REIN_TRY(change(std::string(name_), stop));
  const Audience audience{harness_->kind() != HarnessKind::plain, parts_.broker.attended(),
                          parts_.guards.planning(), client_->window()};
  if (std::exchange(fitted_for_, {audience, closing}) != fitted_for_ || !adapted_from_ ||
      added != added_)
    fit(stop);
  return {};
}

void ModelBinding::refresh(const std::stop_token& stop) {
  if (parts_.plugins.contributions(stop) != added_) fit(stop);
}

void ModelBinding::fit(const std::stop_token& stop) {
  const auto& [audience, closing] = fitted_for_;
  added_ = parts_.plugins.contributions(stop);
  if (std::exchange(adapted_from_, added_->reloads) != adapted_from_)
    system_ =
        parts_.plugins.system_prompt(parts_.secrets.redact(parts_.setup.system(harness_->kind())),
                                     client_->info(), parts_.guards.agent().id, stop);
  if (stop.stop_requested()) reset_system_prompt();
  Preamble fitted{
      .system = system_ + closing, .cache_key = parts_.cache_key, .keep_loaded = audience.guided};
  parts_.gate.guide_with(harness_->guidance());
  fitted.tools = parts_.gate.offer(audience, added_->tools);
  if (!client_->info().tools) fitted.tools.clear();
  fitted.system.insert(system_.size(), parts_.secrets.redact(
                                           instructions_of(added_->tools, fitted.tools, audience)));
  {
    const std::scoped_lock lock(mutex_);
    preamble_ = std::make_shared<const Preamble>(std::move(fitted));
  }
  compactor_ = std::make_unique<Compactor>(parts_.journal, *client_, parts_.guards, *preamble_);
}

std::vector<ToolSpec> ModelBinding::tools() const {
  const std::scoped_lock lock(mutex_);
  return preamble_ ? preamble_->tools : std::vector<ToolSpec>();
}

}  // namespace rein::agent
