#pragma once

#include <optional>

#include "harness/attempts/apply_block.hpp"
#include "harness/step_context.hpp"

namespace rein::harness {

/// A change that rein can make exactly, because the request fills in all of its blanks.
struct Operation {
  std::string name;  ///< "rename `a` to `b`"
  Calls calls;
  std::vector<std::string> paths;  ///< Those that it changes.
};

/// Renaming a symbol, replacing text, adding or removing a line, removing a function, or moving a
/// file along with what refers to it. Nothing if the step is none of these, or leaves any doubt
/// about the place. `earlier` are the paths that the request's earlier steps changed.
std::optional<Operation> exact_operation(const StepContext& survey,
                                         const std::vector<std::string>& earlier,
                                         ProjectView& project);

/// The part of that for whole files: moving one, ignoring one, and creating an empty one.
std::optional<Operation> exact_file_operation(const StepContext& survey,
                                              const std::vector<std::string>& earlier,
                                              ProjectView& project);

/// The part of that for git: committing, reverting, cherry-picking and restoring a deleted file.
std::optional<Operation> exact_git_operation(const StepContext& survey,
                                             const std::vector<std::string>& earlier,
                                             ProjectView& project);

/// The shell line that commits just what the step names and earlier steps changed, up to its
/// message. Nothing if that would take in other work.
std::optional<std::string> commit_command(const StepContext& survey,
                                          const std::vector<std::string>& earlier,
                                          ProjectView& project);

}  // namespace rein::harness
