#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/net/http.hpp"

namespace rein::recall {

/// Of length one, so that a dot product is a cosine.
using Vector = std::vector<float>;

struct EmbeddingModel {
  net::Url base;
  bool ollama = false;  ///< Its native API, and not `/v1/embeddings`.
  std::vector<std::string> headers;
  std::string name;
  std::size_t dimensions = 0;  ///< Keeps only so many; 0 keeps all.

  /// Vectors of two models cannot be compared.
  [[nodiscard]] std::string id() const { return fmt::format("{}/{}", name, dimensions); }
};

Result<std::vector<Vector>> embed(const EmbeddingModel& model, std::span<const std::string> texts,
                                  net::HttpClient& client, Duration timeout,
                                  const std::stop_token& stop);

}  // namespace rein::recall
