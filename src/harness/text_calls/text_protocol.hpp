#pragma once

#include <string>

#include "api/provider.hpp"

/// The text protocol, for servers without tool support. Each reply is one JSON object, which a
/// schema constrains to a valid call or a final answer.
namespace rein::text_calls {

/// A JSON Schema for one valid call or a final answer.
json::Value action_schema(const std::vector<ToolSpec>& tools);

/// Returns `preamble` with its tools moved into the system prompt and the answer schema.
Preamble with_tools_as_text(const Preamble& preamble);

/// Returns the final answer in a text protocol reply, or nullopt if the reply is something else.
std::optional<std::string> answer_in(std::string_view reply);

/// Converts a history's calls and results to plain messages. Roles alternate, as the strictest chat
/// templates require.
class TextHistory {
 public:
  /// Unchanged messages keep their addresses, so that each is encoded only once.
  const History& of(std::span<const MessagePtr> history);

 private:
  History source_;
  History text_;
};

}  // namespace rein::text_calls
