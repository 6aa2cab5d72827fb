#pragma once

#include <optional>

#include "harness/attempts/apply_block.hpp"
#include "harness/step_context.hpp"

namespace rein::harness {

/// A change that rein can make without the model, because the request specifies it completely.
struct Operation {
  std::string name;  ///< A description, such as "rename `a` to `b`".
  Calls calls;
  std::vector<std::string> paths;  ///< The paths that the operation changes.
  bool runs_script = false;
};

/// Recognises a step that renames a symbol, replaces text, adds or removes a line, removes a
/// function, or moves a file and updates its references. Returns nullopt for any other step, or if
/// the target is ambiguous. `earlier` lists the paths that the request's earlier steps changed.
std::optional<Operation> exact_operation(const StepContext& context,
                                         const std::vector<std::string>& earlier,
                                         ProjectView& project);

/// The part of `exact_operation` for whole files: moving, ignoring, and creating an empty file.
std::optional<Operation> exact_file_operation(const StepContext& context,
                                              const std::vector<std::string>& earlier,
                                              ProjectView& project);

/// The part of `exact_operation` for git: committing, reverting, cherry-picking and restoring a
/// deleted file.
std::optional<Operation> exact_git_operation(const StepContext& context,
                                             const std::vector<std::string>& earlier,
                                             ProjectView& project);

/// Returns a command that commits only what the step names and what earlier steps changed. The
/// caller appends the message. Returns nullopt if the commit would include other work.
std::optional<std::string> commit_command(const StepContext& context,
                                          const std::vector<std::string>& earlier,
                                          ProjectView& project);

}  // namespace rein::harness
