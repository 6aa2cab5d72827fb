#pragma once

#include <string>

#include "base/program.hpp"
#include "base/result.hpp"
#include "workspace/host_workspace.hpp"

/// The first `git` on a command's PATH, through which scripts and build tools reach the GitBridge.
/// It is the same for all sessions and also works outside the sandbox, since a build tool may keep
/// its path.
namespace rein::sandbox {

/// The launcher's folder, which commands must be able to read, but not write. It is in rein's
/// cache, unless the session must leave nothing on disk.
std::string git_launcher_folder(const std::string& cache, const workspace::HostOptions& host);

Result<> install_git_launcher(const std::string& folder);

/// Makes the `git` of a shell line run `script` for a push or a fetch.
void use_git_launcher(Program& program, const std::string& folder, const std::string& script);

}  // namespace rein::sandbox
