#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/attempts/exact_operations.hpp"

/// Helpers that the exact operations share.
namespace rein::harness {

constexpr std::size_t most_rewritten_files = 200;

struct Pair {
  std::string old;
  std::string with;
};

/// Whether the step contains only `words` and its mentions, so that an operation cannot overlook
/// part of what it asks for. Clauses with one of the `implied` verbs may have any words.
bool is_plain_order(const StepContext& context, std::string_view words,
                    std::string_view implied = {});

/// Replaces whole-word occurrences. `keep` receives each occurrence's line and its offset in that
/// line, and returns true to leave it unchanged.
std::string replace_word(
    std::string_view text, const Pair& pair,
    const std::function<bool(std::string_view line, std::size_t at)>& keep = {});

/// Appends `line` to `text`.
std::string with_line(std::string_view text, std::string_view line);

/// Returns the files that contain `text` and may be changed. Change logs and vendored code are left
/// out unless the step names them.
std::vector<std::string> files_with(const std::string& text, const StepContext& context,
                                    ProjectView& project);

/// Returns an operation that replaces the text of each of `paths` with `change(path, text)`.
/// Returns nullopt if no file would change, or if one cannot be read.
std::optional<Operation> rewrite(
    std::string name, const std::vector<std::string>& paths, ProjectView& project,
    const std::function<std::string(const std::string&, const std::string&)>& change);

}  // namespace rein::harness
