#pragma once

#include <string>
#include <vector>

#include "base/secrets.hpp"
#include "config/config_value.hpp"
#include "config/settings.hpp"

/// The settings `apiKeyCommand` and `headers`.
namespace rein::config {

/// `folder` is that of the agent file.
Result<KeyCommand> read_key_command(const Field& field, const std::string& folder);
Result<RequestHeaders> read_request_headers(const Field& map);

/// Returns the settings of the model, of each profile and of the embeddings.
template <class AnySettings>
auto all_models(AnySettings& settings) {
  std::vector<decltype(&settings.model)> all{&settings.model};
  for (auto& profile : settings.profiles) all.push_back(&profile.second);
  if (settings.embeddings) all.push_back(&settings.embeddings->model);
  return all;
}

/// Returns the environment variables that hold a key: that of `apiKeyEnv`, and those in a header
/// whose name suggests a key.
std::vector<std::string> model_key_variables(const ModelSettings& model);

/// Replaces each `${VARIABLE}`, and redacts the keys among the values from now on.
Result<RequestHeaders> filled_in(const RequestHeaders& headers, const Secrets& secrets);

/// Redacts the keys among these headers' values from now on.
void hide_keys_in(const RequestHeaders& headers);

}  // namespace rein::config
