#pragma once

#include <optional>
#include <string_view>

#include "harness/attempts/apply_block.hpp"
#include "harness/project_view.hpp"

namespace rein::harness {

/// A small model often miscopies a path: it drops the folder, or writes `_` for a space. If `error`
/// names a missing path that only one file of the project resembles, returns `calls` with that
/// file's path in its place.
std::optional<Calls> with_repaired_path(const Calls& calls, std::string_view error,
                                        ProjectView& project);

}  // namespace rein::harness
