#include "models/providers/request_body.hpp"

#include <algorithm>

namespace rein::providers {
namespace {

constexpr std::string_view closing = "]}";

/// Encodes the message at `at`, or the run of tool results that starts there. Returns the number of
/// messages consumed.
std::size_t encode_next(const Dialect& dialect, std::span<const MessagePtr> history, std::size_t at,
                        json::Array& out) {
  if (const auto* user = std::get_if<UserMessage>(history[at].get())) {
    dialect.encode(*user, at == 0 || std::holds_alternative<AssistantMessage>(*history[at - 1]),
                   out);
    return 1;
  }
  if (const auto* reply = std::get_if<AssistantMessage>(history[at].get())) {
    dialect.encode(*reply, out);
    return 1;
  }
  std::vector<const ToolResult*> results;
  for (; at < history.size() && std::holds_alternative<ToolResult>(*history[at]); ++at)
    results.push_back(&std::get<ToolResult>(*history[at]));
  dialect.encode(results, out);
  return results.size();
}

}  // namespace

bool RequestBody::is_extended_by(const ModelRequest& request) const {
  return preamble_ == request.preamble && encoded_.size() <= request.history.size() &&
         std::equal(encoded_.begin(), encoded_.end(), request.history.begin());
}

std::string_view RequestBody::build(const Dialect& dialect, const ModelRequest& request) {
  if (!is_extended_by(request)) {
    preamble_ = request.preamble;
    encoded_.clear();
    text_ = json::dump(dialect.accepted_request(*preamble_));
  }
  text_.resize(text_.size() - closing.size());
  for (std::size_t at = encoded_.size(); at < request.history.size();) {
    json::Array messages;
    at += encode_next(dialect, request.history, at, messages);
    for (const json::Value& message : messages) {
      if (text_.back() != '[') text_ += ',';
      json::write(text_, message);
    }
  }
  std::ranges::copy(request.history.subspan(encoded_.size()), std::back_inserter(encoded_));
  return text_ += closing;
}

}  // namespace rein::providers
