#pragma once

#include "workspace/sandbox/git_bridge.hpp"

/// Signing commits and tags through the GitBridge.
namespace rein::sandbox {

/// The script that git calls inside, under the names `gpg` and `ssh-keygen`.
std::string_view signing_client();

/// Signs a commit or a tag, and returns the reply for that script. `format` is `openpgp` or `ssh`.
Result<std::string> serve_signing(const GitBridge::Parts& parts, const std::string& format,
                                  const std::string& object, const std::stop_token& stop);

}  // namespace rein::sandbox
