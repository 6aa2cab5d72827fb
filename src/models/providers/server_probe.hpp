#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/net/http.hpp"
#include "models/providers/endpoint.hpp"

/// Queries a server about its models.
namespace rein::providers {

struct ListedModel {
  std::string name;
  std::size_t window = 0;  ///< 0 if the list does not say.
  bool loaded = false;
  bool remote = false;  ///< Ollama forwards the model to its cloud, so it is used only when named.

  [[nodiscard]] bool is(const std::string& model) const {
    return name == model || name == model + ":latest";
  }
};

/// The models that can chat, in the server's order.
Result<std::vector<ListedModel>> list_models(const Endpoint& endpoint, net::HttpClient& client,
                                             const std::stop_token& stop,
                                             Duration timeout = std::chrono::seconds(10));

/// Fills in the model (if none was named), its context window and its capabilities. Fails if the
/// server is unreachable, but not if it cannot report these details.
Result<> complete(Endpoint& endpoint, net::HttpClient& client, UserPrompter& prompter,
                  const std::stop_token& stop);

}  // namespace rein::providers
