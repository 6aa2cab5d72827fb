#pragma once

#include "base/program.hpp"
#include "workspace/sandbox/layout.hpp"

namespace rein::sandbox {

/// Prepares git, or a script that calls it, to run on the host. No program is then looked up in a
/// folder that commands can write, such as a virtual environment on the user's PATH.
Program for_host(const Layout& layout, Program program);

/// The same, for a program that works in the repository of the project at `root`. git cannot be led
/// to another repository by a file that a command has made.
Program for_host_repository(const Layout& layout, const std::string& root, Program program);

}  // namespace rein::sandbox
