#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "harness/code_outline.hpp"

/// Puts a block that the model wrote into its file. No I/O.
namespace rein::harness {

struct FunctionCall {
  std::string tool;
  json::Object arguments;
  bool operator==(const FunctionCall&) const = default;
};
using Calls = std::vector<FunctionCall>;

/// The `edit` or `write` that turns a file's text from `before` into `after`. None if they are
/// equal.
Calls change_file(const std::string& path, std::string_view before, std::string_view after);

/// The imports of Python's common modules that `code` uses and `file` lacks, as a small model often
/// forgets them.
std::string forgotten_imports(std::string_view code, std::string_view file);

/// The content of the first fenced block in a reply. Nothing if it has none.
std::optional<std::string> block_in(std::string_view reply);

/// `text` with those of `targets` replaced that `block` defines anew. The imports, constants and
/// helpers that they need come along, and anything else in the block is dropped.
std::string replace_functions(std::string_view path, std::string_view text,
                              std::span<const Definition> targets, std::string_view block);

/// `text` with the new functions of `block` at its end, or at the end of the class `owner`.
std::string add_functions(std::string_view path, std::string_view text,
                          const std::optional<Definition>& owner, std::string_view block);

/// `text` with one line replaced, keeping that line's indentation, final comma and comment.
std::string replace_line(std::string_view text, std::size_t line, std::string_view with);

/// `text` with the lines of `block` at its end, without those at the block's start that it has.
std::string append_new_lines(std::string_view text, std::string_view block);

/// `rewritten` with the comments of `old` that it has dropped, each above the line that it was
/// above.
std::string with_comments_of(std::string_view old, std::string_view rewritten);

}  // namespace rein::harness
