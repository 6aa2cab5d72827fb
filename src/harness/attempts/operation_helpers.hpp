#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/attempts/operations.hpp"

/// What the exact operations share.
namespace rein::harness {

constexpr std::size_t most_rewritten_files = 200;

struct Pair {
  std::string old;
  std::string with;
};

/// Whether the step says nothing but `words` and its names, so that an operation misses no wish.
bool is_plain_order(const StepContext& survey, std::string_view words);

/// `keep` gets each line that holds the word, and the word's place in it, and can spare it.
std::string replace_word(
    std::string_view text, const Pair& pair,
    const std::function<bool(std::string_view line, std::size_t at)>& keep = {});

/// `text` with `line` at its end.
std::string with_line(std::string_view text, std::string_view line);

/// The files that hold `text` and may change. A change log tells of the past, and stays.
std::vector<std::string> files_with(const std::string& text, const StepContext& survey,
                                    ProjectView& project);

/// The operation that gives each of `paths` the text that `change` makes of its path and its text.
/// Nothing if none changes, or one cannot be read.
std::optional<Operation> rewrite(
    std::string name, const std::vector<std::string>& paths, ProjectView& project,
    const std::function<std::string(const std::string&, const std::string&)>& change);

}  // namespace rein::harness
