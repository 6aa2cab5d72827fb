#pragma once

#include "api/commands.hpp"

/// What servers send, as text and images for a model. No I/O.
namespace rein::mcp {

struct Content {
  std::string text;
  std::vector<Image> images;
};

/// From the results of `tools/call`, `resources/read` and `prompts/get`.
Content content_of_call(json::View result);
Content content_of_resource(json::View result);
Content content_of_prompt(json::View result);

/// "city [state]"
std::string prompt_usage(json::View prompt);

/// From words in order, of which the last takes the rest, or as `name=value`. Quotes group words.
Result<json::Object> prompt_arguments(json::View prompt, std::string_view typed);

}  // namespace rein::mcp
