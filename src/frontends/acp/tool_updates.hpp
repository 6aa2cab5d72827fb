#pragma once

#include "api/message.hpp"

/// Tool calls and text as an editor shows them. No I/O.
namespace rein::acp {

json::Object text_block(std::string_view text);
json::Object image_block(const Image& image);

/// Wraps Markdown as the content of a tool call's card.
json::Object card_text(std::string_view markdown);

/// Editors render Markdown. `fenced` and `escaped` make them show text literally.
std::string fenced(std::string_view text, std::string_view language = {});
std::string escaped(std::string_view text);

/// Returns the call's `toolCallId`, `title`, `kind`, `locations` and `rawInput`.
json::Object card_for(const std::string& id, const ToolCall& call, const std::string& cwd);

/// The hunks in `diff`, else what the arguments say. Empty unless the call changes a file.
json::Array changes_of(const ToolCall& call, std::string_view diff, const std::string& cwd);

json::Array outcome_of(const ToolCall& call, const ToolResult& result, std::string_view diff,
                       const std::string& cwd);

/// The entries for a `todo` call.
json::Array plan_of(const ToolCall& call);

}  // namespace rein::acp
