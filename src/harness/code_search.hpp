#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/step_context.hpp"

/// Finds the functions and lines that a step describes without naming them.
namespace rein::harness {

/// Find the functions or lines that best match the step's words, in `files` or, if that is empty,
/// in the whole project.
std::vector<CodeLocation> search_functions(const StepContext& context,
                                           std::vector<std::string> files, ProjectView& project);
std::vector<CodeLocation> search_lines(const StepContext& context, std::vector<std::string> files,
                                       ProjectView& project);

/// Whether the first of `hits` clearly outranks the rest, and matches enough of the step's words to
/// be more than a guess.
bool is_clear_hit(const std::vector<CodeLocation>& hits, const StepContext& context,
                  ProjectView& project);

/// Returns the section header or less indented line that encloses `line`.
std::optional<std::size_t> parent_line(const Lines& lines, std::size_t line);

/// Returns the imports and one-line constants at the top of a file that `code` uses.
std::string used_globals(const Lines& lines, std::string_view code);

}  // namespace rein::harness
