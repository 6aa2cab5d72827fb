#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "harness/code_outline.hpp"

/// Applies a code block that the model wrote to a file's text. No I/O.
namespace rein::harness {

struct FunctionCall {
  std::string tool;
  json::Object arguments;
  bool operator==(const FunctionCall&) const = default;
};
using Calls = std::vector<FunctionCall>;

Calls run_command(std::string_view command);

/// Returns the `edit` or `write` call that changes a file from `before` to `after`, or no calls if
/// they are equal.
Calls change_file(const std::string& path, std::string_view before, std::string_view after);

/// Returns imports for the common Python modules that `code` uses and `file` does not import. Small
/// models often forget them.
std::string forgotten_imports(std::string_view code, std::string_view file);

/// Returns the content of the first fenced block in a reply, or nullopt if there is none.
std::optional<std::string> block_in(std::string_view reply);

/// Replaces each of `targets` in `text` with its new version from `block`. Also copies the imports,
/// constants and helpers that the new versions need, and ignores the rest of the block.
std::string replace_functions(std::string_view path, std::string_view text,
                              std::span<const Definition> targets, std::string_view block);

/// Adds the new functions in `block` to the end of `text`, or to the end of the class `owner`.
std::string add_functions(std::string_view path, std::string_view text,
                          const std::optional<Definition>& owner, std::string_view block);

/// Replaces one line of `text`, keeping its indentation, trailing comma and comment.
std::string replace_line(std::string_view text, std::size_t line, std::string_view with);

/// Appends `block` to `text`, skipping the block's leading lines that `text` already has.
std::string append_new_lines(std::string_view text, std::string_view block);

/// Restores the comments of `old` that `rewritten` dropped, each above its original line.
std::string with_comments_of(std::string_view old, std::string_view rewritten);

}  // namespace rein::harness
