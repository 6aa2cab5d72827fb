#pragma once

#include <string>

#include "api/provider.hpp"

/// Calls without a server's support for tools: each reply is one JSON object, which a schema holds
/// to a valid call or a final answer.
namespace rein::text_calls {

/// A JSON Schema for one valid call or a final answer.
json::Value action_schema(const std::vector<ToolSpec>& tools);

/// `preamble` with its tools in words, and as the schema.
Preamble with_tools_as_text(const Preamble& preamble);

/// The final answer in such a reply, if that is what it is.
std::optional<std::string> answer_in(std::string_view reply);

/// A history with calls and results as plain turns, which alternate as the strictest templates
/// demand.
class TextHistory {
 public:
  /// Messages that have not changed keep their addresses, so that they are encoded once.
  const History& of(std::span<const MessagePtr> history);

 private:
  History source_;
  History text_;
};

}  // namespace rein::text_calls
