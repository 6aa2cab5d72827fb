#pragma once

#include <optional>

#include "harness/splice.hpp"
#include "harness/survey.hpp"

namespace rein::harness {

/// A change that rein can make exactly, because the request fills in all of its blanks.
struct Operation {
  std::string name;  ///< "rename `a` to `b`"
  Calls calls;
  std::vector<std::string> paths;  ///< Those that it changes.
};

/// Renaming a symbol, replacing text, appending a line, moving a file along with what refers to it,
/// restoring a deleted file, or committing. Nothing if the step is none of these, or leaves any
/// doubt about the place. `earlier` are the paths that the request's earlier steps changed.
std::optional<Operation> exact_operation(const Survey& survey,
                                         const std::vector<std::string>& earlier, Project& project);

}  // namespace rein::harness
