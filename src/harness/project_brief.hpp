#pragma once

#include <string>

#include "harness/step_context.hpp"

/// What the model is told of the project, found with no model call. A processor reads some 20
/// tokens a second, so each part is short, and shows only what the request has to do with.
namespace rein::harness {

/// About 700 tokens.
constexpr std::size_t brief_bytes = 2800;

/// The project's top folder, git's state and the test command, in plain sentences. Empty for an
/// empty folder.
std::string project_facts(ProjectView& project);

/// The files that a command for this step may need to know of.
std::string describe_files(const StepContext& survey, ProjectView& project);

/// Where the functions and classes are that the step names.
std::string describe_definitions(const StepContext& survey);

/// The first lines of the step's input files.
std::string describe_data(const StepContext& survey, ProjectView& project);

/// The branch, the status, and as much of the refs and the history as the step needs.
std::string describe_git(const StepContext& survey, ProjectView& project);

/// The functions and files that the step names, or else the best search hits, in at most `bytes`.
std::string describe_code(const StepContext& survey, ProjectView& project, std::size_t bytes);

/// The functions and lines that match the step's words best, in `files` or else in the project.
std::vector<CodeLocation> search_functions(const StepContext& survey,
                                           std::vector<std::string> files, ProjectView& project);
std::vector<CodeLocation> search_lines(const StepContext& survey, std::vector<std::string> files,
                                       ProjectView& project);

/// Whether the first of `hits` stands out, and has enough of the step's words to be more than a
/// guess.
bool is_clear_hit(const std::vector<CodeLocation>& hits, const StepContext& survey,
                  ProjectView& project);

/// The section header or the less indented line under which a line stands.
std::optional<std::size_t> parent_line(const Lines& lines, std::size_t line);

/// `text` in a fence, under the name of its file.
std::string code_block(std::string_view path, std::string_view text);

/// Adds `more` after a blank line.
void add_part(std::string& text, std::string_view more);

}  // namespace rein::harness
