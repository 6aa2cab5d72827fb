#pragma once

#include "base/json.hpp"

/// The messages of JSON-RPC 2.0.
namespace rein::framing::jsonrpc {

enum class Code {
  parse_error = -32700,
  invalid_request = -32600,
  unknown_method = -32601,
  invalid_params = -32602,
  internal = -32603,
  auth_required = -32000,
  not_found = -32002,
};

inline json::Object notification(std::string_view method, json::Object params = {}) {
  return {{"jsonrpc", "2.0"}, {"method", method}, {"params", std::move(params)}};
}

inline json::Object request(std::uint64_t id, std::string_view method, json::Object params) {
  json::Object message = notification(method, std::move(params));
  message["id"] = id;
  return message;
}

inline json::Object result(const json::Value& id, json::Object value) {
  return {{"jsonrpc", "2.0"}, {"id", id}, {"result", std::move(value)}};
}

inline json::Object error(const json::Value& id, Code code, std::string_view message) {
  return {{"jsonrpc", "2.0"},
          {"id", id},
          {"error", json::Object{{"code", static_cast<int>(code)}, {"message", message}}}};
}

/// Whether `message` is a response to a request.
inline bool is_response(json::View message) {
  return !message["method"] && (message.members().contains("result") || message["error"]);
}

}  // namespace rein::framing::jsonrpc
