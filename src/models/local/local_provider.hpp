#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/secrets.hpp"
#include "config/settings.hpp"
#include "models/local/engine.hpp"
#include "models/local/model_catalog.hpp"

/// The `local` provider: a model that rein picks, fetches and serves by itself.
namespace rein::local {

constexpr std::string_view provider_name = "local";

struct LocalOptions {
  std::string cache;
  bool may_download = false;  ///< The user has agreed in advance.
};

/// What a model's name stands for: one model, or with no name those that suit this machine, best
/// first. One that is downloaded already beats a better one that is not.
Result<std::vector<LocalModel>> candidates(const std::string& name, const std::string& cache);

EngineChoice engines_for(const LocalModel& model, const std::string& cache);

/// Whether `name` can only be meant for this provider.
bool is_local_model(std::string_view name);

bool is_downloaded(const LocalModel& model, const std::string& cache);

/// Contacts nobody before the user has agreed. The server outlasts the provider by `keepLoaded`.
Result<std::unique_ptr<Provider>> start(const config::ModelSettings& settings,
                                        const LocalOptions& options, const Secrets& secrets,
                                        UserPrompter& prompter, const std::stop_token& stop);

}  // namespace rein::local
