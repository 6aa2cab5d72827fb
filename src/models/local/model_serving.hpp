#pragma once

#include <memory>
#include <string>

#include "config/settings.hpp"
#include "models/local/engine_choice.hpp"
#include "models/local/model_catalog.hpp"
#include "models/local/server_lease.hpp"

/// Serves a downloaded model with llama-server or Ollama.
namespace rein::local {

struct Serving {
  std::unique_ptr<ServerLease> server;
  config::ModelSettings settings;  ///< The settings for connecting to the server.
};

struct ServeRequest {
  InferenceEngine engine;
  LocalModel model;
  std::string path;  ///< The GGUF file, or the folder of safetensors.
  std::string cache;
  config::ModelSettings settings;
  UserPrompter& prompter;
  std::stop_token stop;

  /// Returns a string that changes whenever the model's file does.
  [[nodiscard]] std::string file_identity() const;

  /// Returns the launch options common to both engines. A running server is shared only if its
  /// `variant` matches.
  [[nodiscard]] Result<ServerLaunch> launch(std::string_view variant) const;
};

Result<Serving> serve_with_llama_server(const ServeRequest& request);

/// Imports the model on first use, then deletes any safetensors. This Ollama instance has its own
/// port and model store, so the user's Ollama is not affected.
Result<Serving> serve_with_ollama(const ServeRequest& request);

/// Whether the safetensors that were in `folder` have been imported.
bool is_imported(const std::string& folder);

}  // namespace rein::local
