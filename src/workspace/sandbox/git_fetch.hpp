#pragma once

#include "workspace/sandbox/git_bridge.hpp"

/// Fetching through the GitBridge, for `git fetch`, `pull`, `clone` and the like. Only the
/// connection to the remote's `git-upload-pack` is made on the host, and that service can only
/// read. git itself runs inside, so nothing on the host writes to a repository.
namespace rein::sandbox {

/// The script that runs inside in the place of `ssh`, `git-remote-http` and `git-remote-https`.
std::string_view fetching_client();

/// Connects this script to the remote at `url` until one side is done, and returns the last reply.
Result<std::string> serve_fetch(const GitBridge::Parts& parts, const std::string& url,
                                const os::Fd& client, const std::stop_token& stop);

}  // namespace rein::sandbox
