#pragma once

#include "workspace/sandbox/git_bridge.hpp"

/// Pushing through the GitBridge. It takes only a push from a repository in the writable folders to
/// one of its remotes, with options that it knows. Any other runs inside, without the keys.
namespace rein::sandbox {

/// The script that runs inside in the place of `git push`.
std::string_view pushing_client();

/// Makes the push that this script asks for, and returns the last reply for it. The push must
/// match none of the command patterns in `denied`.
Result<std::string> serve_push(const GitBridge::Parts& project,
                               const std::vector<std::string>& denied, std::string_view request,
                               const os::Fd& client, const std::stop_token& stop);

}  // namespace rein::sandbox
