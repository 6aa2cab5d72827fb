#pragma once

#include <memory>
#include <string>

#include "config/settings.hpp"
#include "models/local/engine.hpp"
#include "models/local/model_catalog.hpp"
#include "models/local/server_lease.hpp"

/// The two ways to serve a model that is on disk.
namespace rein::local {

struct Serving {
  std::unique_ptr<ServerLease> server;
  config::ModelSettings settings;  ///< How to reach it.
};

struct ServeRequest {
  InferenceEngine engine;
  LocalModel model;
  std::string path;  ///< The GGUF file, or the folder of safetensors.
  std::string cache;
  config::ModelSettings settings;
  UserPrompter& prompter;
  std::stop_token stop;

  /// Changes when the model's file does.
  [[nodiscard]] std::string file_identity() const;

  /// What both engines have in common. Servers with another `variant` are not shared.
  [[nodiscard]] Result<ServerLaunch> launch(std::string_view variant) const;
};

Result<Serving> serve_with_llama_server(const ServeRequest& request);

/// Imports the model on first use, after which safetensors are removed. This Ollama is private: it
/// has its own port and its own store, and leaves the user's alone.
Result<Serving> serve_with_ollama(const ServeRequest& request);

/// Whether the safetensors that were in `folder` have been imported.
bool is_imported(const std::string& folder);

}  // namespace rein::local
