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

Result<ModelBinding::Candidate> ModelBinding::connect(const std::string& name,
                                                      const std::stop_token& stop) {
  if (stop.stop_requested()) return cancelled();
  const ModelSetup& setup = parts_.setup;
  const bool inherited = parts_.inherited != nullptr;
  auto provider =
      inherited ? std::move(parts_.inherited) : setup.connect(name, parts_.broker, stop);
  if (!provider) return std::unexpected(provider.error());
  auto harness = setup.harness((*provider)->info());
  // The plug-ins wrap innermost, so that their transforms see the final request.
  if (!inherited) provider = harness->wrap(parts_.plugins.wrap(std::move(*provider)));
  const ModelInfo& info = (*provider)->info();
  if (!inherited && (!info.tools || !info.shows_calls))
    parts_.journal.notice(
        Level::warn,
        fmt::format("{} {}. Pass --harness guided, or pick another --model.", info.choice.model,
                    info.tools
                        ? "has a chat template with no tools, so it may be unable to call tools"
                        : "cannot call tools, so it can only talk"));
  auto client =
      std::make_unique<ModelClient>(std::move(*provider), parts_.journal, parts_.usage_tracker,
                                    parts_.plugins, parts_.guards.agent().id);
  return Candidate{name, std::move(harness), std::move(client)};
}

Result<> ModelBinding::change(const std::string& name, const std::stop_token& stop) {
  Candidate own = REIN_TRY(connect(name, stop));
  name_ = own.name;
  outdated_ = false;
  compactor_.reset();
  harness_ = std::move(own.harness);
  client_ = std::move(own.client);
  list_candidates(client_->info().fallback);
  client_->set_patient(candidates_.size() == 1);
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
  if (const auto& own = on_fallback() ? candidates_.front().client : client_)
    overrides.pinned = own->info().choice;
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
  std::ignore = parts_.plugins.contributions(stop);
  if (!client_ || outdated_)
    REIN_TRY(connect_or_fall_back(stop));
  else if (on_fallback() && use(0, stop))
    parts_.journal.notice(Level::info,
                          fmt::format("trying {} again", client_->info().choice.model));
  fit_to_model(closing, stop);
  return {};
}

void ModelBinding::fit_to_model(const std::string& closing, const std::stop_token& stop) {
  const Audience audience{parts_.broker.attended(), parts_.guards.planning(), client_->window()};
  if (std::exchange(fitted_for_, {audience, closing}) != fitted_for_ || !adapted_from_ ||
      parts_.plugins.contributions(stop) != added_)
    fit(stop);
}

void ModelBinding::refresh(const std::stop_token& stop) {
  if (parts_.plugins.contributions(stop) != added_) fit(stop);
}

void ModelBinding::fit(const std::stop_token& stop) {
  const auto& [audience, closing] = fitted_for_;
  added_ = parts_.plugins.contributions(stop);
  if (std::exchange(adapted_from_, added_->reloads) != adapted_from_)
    system_ = parts_.plugins.system_prompt(
        parts_.journal.redactor().clean(parts_.setup.system(harness_->kind())), client_->info(),
        parts_.guards.agent().id, stop);
  if (stop.stop_requested()) reset_system_prompt();
  Preamble fitted{.system = system_ + closing,
                  .cache_key = parts_.cache_key,
                  .keep_loaded = harness_->keeps_model_loaded()};
  fitted.tools = parts_.gate.offer(*harness_, audience, added_->tools);
  if (!client_->info().tools) fitted.tools.clear();
  fitted.system.insert(system_.size(), parts_.journal.redactor().clean(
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
