#pragma once

#include <string>

#include "harness/code_search.hpp"

/// Builds the project context for the model's prompt, without a model call. A CPU reads only about
/// 20 prompt tokens a second, so each part is short and limited to what the request concerns.
namespace rein::harness {

/// The size limit of the brief: about 700 tokens.
constexpr std::size_t brief_bytes = 2800;

/// Describes the project's top folder, git state and test command in plain sentences. Returns an
/// empty string for an empty folder.
std::string project_facts(ProjectView& project);

/// Lists the files that a shell command for this step may need.
std::string describe_files(const StepContext& context, ProjectView& project);

/// Says where the functions and classes that the step names are defined.
std::string describe_definitions(const StepContext& context);

/// Shows the first lines of the step's input files.
std::string describe_data(const StepContext& context, ProjectView& project);

/// Shows the branch, the status, and as much of the refs and history as the step needs.
std::string describe_git(const StepContext& context, ProjectView& project);

/// Shows the functions and files that the step names, or else the best search hits, within `bytes`.
std::string describe_code(const StepContext& context, ProjectView& project, std::size_t bytes);

/// Formats `text` as a fenced code block under its file's name.
std::string code_block(std::string_view path, std::string_view text);

/// Adds `more` after a blank line.
void add_part(std::string& text, std::string_view more);

}  // namespace rein::harness
