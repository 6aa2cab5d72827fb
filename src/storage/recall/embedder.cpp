#include "storage/recall/embedder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/json.hpp"
#include "base/text.hpp"

namespace rein::recall {
namespace {

Vector unit_vector(json::View numbers, std::size_t dimensions) {
  Vector vector;
  vector.reserve(numbers.items().size());
  for (const json::View number : numbers.items())
    vector.push_back(static_cast<float>(number.number().value_or(0)));
  if (dimensions > 0 && dimensions < vector.size()) vector.resize(dimensions);
  const float length =
      std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0F));
  if (length > 0)
    for (float& part : vector) part /= length;
  return vector;
}

}  // namespace

Result<std::vector<Vector>> embed(const EmbeddingModel& model, std::span<const std::string> texts,
                                  net::HttpClient& client, Duration timeout,
                                  const std::stop_token& stop) {
  const std::string body =
      json::dump(json::Object{{"model", model.name}, {"input", json::strings(texts)}});
  const net::Url url = model.base / (model.ollama ? "/api/embed" : "/embeddings");
  const net::HttpResponse response =
      REIN_TRY(model.fetch(client, {.url = url, .json = body}, timeout, stop));
  if (!response.head.ok())
    return fail(fmt::format("{} answered {}: {}", url.shown(), response.head.status,
                            excerpt(response.body, 200)));
  const json::Value answer = json::parse(response.body).value_or(nullptr);
  std::vector<Vector> vectors(texts.size());
  for (std::size_t next = 0;
       const json::View item : json::View(answer)[model.ollama ? "embeddings" : "data"].items())
    if (const std::size_t at = item["index"].count(next++); at < vectors.size())
      vectors[at] = unit_vector(model.ollama ? item : item["embedding"], model.dimensions);
  if (std::ranges::any_of(vectors, &Vector::empty))
    return fail(fmt::format("{} did not send a vector for each text", url.shown()));
  return vectors;
}

}  // namespace rein::recall
