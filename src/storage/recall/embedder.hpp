#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/net/http.hpp"

namespace rein::recall {

/// Normalised to length one, so that a dot product gives the cosine similarity.
using Vector = std::vector<float>;

struct EmbeddingModel {
  net::Url base;
  bool ollama = false;  ///< Use Ollama's native API instead of `/v1/embeddings`.
  /// Sends a request with the server's credentials.
  std::function<Result<net::HttpResponse>(net::HttpClient&, const net::HttpRequest&, Duration,
                                          const std::stop_token&)>
      fetch;
  std::string name;
  std::size_t dimensions = 0;  ///< Truncate vectors to this many dimensions; 0 keeps all.

  /// Identifies the vector space, since vectors from different models cannot be compared.
  [[nodiscard]] std::string id() const { return fmt::format("{}/{}", name, dimensions); }
};

Result<std::vector<Vector>> embed(const EmbeddingModel& model, std::span<const std::string> texts,
                                  net::HttpClient& client, Duration timeout,
                                  const std::stop_token& stop);

}  // namespace rein::recall
