#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/secrets.hpp"
#include "config/settings.hpp"
#include "models/local/engine_choice.hpp"
#include "models/local/model_catalog.hpp"

/// This folder implements the `local` provider, for which rein runs the model itself. It picks a
/// model that fits the machine (model_catalog.hpp), downloads it and an inference engine with the
/// user's consent, and starts a server that sessions share (server_lease.hpp).
namespace rein::local {

constexpr std::string_view provider_name = "local";

struct LocalOptions {
  std::string cache;
  bool may_download = false;  ///< The user has agreed in advance.
};

/// Resolves a model name to one model. For an empty name, returns the models that suit this
/// machine, best first. An already downloaded model is preferred to a better one that is not.
Result<std::vector<LocalModel>> candidates(const std::string& name, const std::string& cache);

EngineChoice engines_for(const LocalModel& model, const std::string& cache);

/// Whether `name` can only refer to a model of this provider.
bool is_local_model(std::string_view name);

bool is_downloaded(const LocalModel& model, const std::string& cache);

/// Downloads what is missing and starts the server. Makes no network request before the user
/// agrees. The server keeps running for `keepLoaded` after the provider is destroyed.
Result<std::unique_ptr<Provider>> start(const config::ModelSettings& settings,
                                        const LocalOptions& options, const Secrets& secrets,
                                        UserPrompter& prompter, const std::stop_token& stop);

}  // namespace rein::local
