#pragma once

#include <span>
#include <string>
#include <vector>

#include "api/provider.hpp"

namespace rein::text_calls {

struct Recovered {
  std::string prose;  ///< The text without call markup and reasoning.
  std::string reasoning;
  std::vector<ToolCall> calls;

  /// Why an intended call could not be parsed. If set, all calls are dropped, because the others
  /// may depend on that one.
  std::string problem;
};

/// Finds calls to the offered tools that a model wrote as text. A false positive is worse than a
/// miss, so it ignores reasoning, inline code, quotations, examples and strings inside other JSON.
/// An untagged or fenced call counts only at the end of the reply.
Recovered recover(std::string_view text, std::span<const ToolSpec> tools);

/// Returns the offset in a partial reply at which the text may turn out to be markup. The text
/// before `from` is known to be prose.
std::size_t first_possible_call(std::string_view text, std::size_t from);

}  // namespace rein::text_calls
