#pragma once

#include <string>

#include "base/program.hpp"
#include "base/result.hpp"

/// The first `git` on a command's PATH, through which scripts and build tools reach the GitBridge.
/// It is the same for all sessions and also works outside the sandbox, since a build tool may keep
/// its path.
namespace rein::sandbox {

/// The launcher's folder within rein's cache. Commands must be able to read it, but not write it.
std::string git_launcher_folder(const std::string& cache);

Result<> install_git_launcher(const std::string& folder);

/// Makes the `git` of a shell line run `script` for a push or a fetch.
void use_git_launcher(Program& program, const std::string& folder, const std::string& script);

}  // namespace rein::sandbox
