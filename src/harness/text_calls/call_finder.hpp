#pragma once

#include <span>
#include <string>
#include <vector>

#include "api/provider.hpp"

namespace rein::text_calls {

struct Recovered {
  std::string prose;  ///< Without the calls' markup and the reasoning.
  std::string reasoning;
  std::vector<ToolCall> calls;

  /// Why something that was meant for a call is none. All the calls are dropped then, since the
  /// others may depend on it.
  std::string problem;
};

/// Finds the calls to offered tools that a model wrote as text. A false positive is worse than a
/// miss: reasoning, inline code, quotations, examples and strings inside other JSON never count,
/// and an untagged or fenced call has to end the reply.
Recovered recover(std::string_view text, std::span<const ToolSpec> tools);

/// Where, in a reply that is still arriving, the text starts that may turn out to be markup.
/// What comes before `from` is known to be prose.
std::size_t first_doubt(std::string_view text, std::size_t from);

}  // namespace rein::text_calls
