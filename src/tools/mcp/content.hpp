#pragma once

#include "api/commands.hpp"

/// Converts what servers send into text and images for a model. It does no I/O.
namespace rein::mcp {

struct Content {
  std::string text;
  std::vector<Image> images;
};

/// These convert the results of `tools/call`, `resources/read` and `prompts/get`.
Content content_of_call(json::View result);
Content content_of_resource(json::View result);
Content content_of_prompt(json::View result);

/// Describes a prompt's arguments, as in "city [state]".
std::string prompt_usage(json::View prompt);

/// Parses positional or `name=value` arguments. The last positional one takes the rest of the text.
/// Quotes group words.
Result<json::Object> prompt_arguments(json::View prompt, std::string_view typed);

}  // namespace rein::mcp
