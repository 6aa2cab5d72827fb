#include "models/providers/clouds/cloud_messages.hpp"

#include <boost/json/parse.hpp>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace rein::providers {
namespace {

/// These clouds refuse a cache marker at the top level, so it moves to the last block. All text
/// becomes blocks, so that a message has the same form when it is no longer the last.
void move_cache_marker(json::Object& body) {
  json::Array& messages = body["messages"].as_array();
  for (json::Value& message : messages)
    if (json::Value& content = message.as_object()["content"]; content.is_string()) {
      json::Array blocks;
      blocks.emplace_back(json::Object{{"type", "text"}, {"text", content}});
      content = std::move(blocks);
    }
  const json::Value* marker = body.if_contains("cache_control");
  if (marker != nullptr && !messages.empty()) {
    json::Array& blocks = messages.back().as_object()["content"].as_array();
    if (!blocks.empty()) blocks.back().as_object()["cache_control"] = *marker;
  }
  body.stable_erase("cache_control");
}

}  // namespace

std::optional<net::Url> cloud_messages_url(const Endpoint& endpoint) {
  const Cloud cloud = endpoint.preset->cloud;
  if (cloud == Cloud::none || endpoint.preset->api != Api::anthropic) return std::nullopt;
  const CloudPlace& place = endpoint.place;
  const std::string model = path_segment(endpoint.model());
  if (cloud == Cloud::bedrock)
    return place.root / fmt::format("/model/{}/invoke-with-response-stream", model);
  return place.root /
         fmt::format("/projects/{}/locations/{}/publishers/anthropic/models/{}:streamRawPredict",
                     place.project, place.region, model);
}

std::string cloud_messages_body(Cloud cloud, std::string_view text) {
  // A tool call's arguments may be as deep as the limit, and the request adds its own levels.
  boost::json::parse_options options;
  options.max_depth = 2 * limits::json_depth;
  json::Value value = boost::json::parse(text, {}, options);
  json::Object& body = value.as_object();
  body.stable_erase("model");
  if (cloud == Cloud::bedrock) body.stable_erase("stream");
  body.emplace("anthropic_version",
               cloud == Cloud::bedrock ? "bedrock-2023-05-31" : "vertex-2023-10-16");
  move_cache_marker(body);
  return json::dump(value);
}

std::string path_segment(std::string_view name) {
  return replace_all(replace_all(net::escape(name), "%3A", ":"), "%40", "@");
}

}  // namespace rein::providers
