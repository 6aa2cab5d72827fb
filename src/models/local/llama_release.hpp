#pragma once

#include <stop_token>
#include <string>

#include "api/user_prompter.hpp"
#include "base/result.hpp"

namespace rein::local {

/// The release of llama.cpp whose hashes are pinned in llama_release.cpp.
constexpr std::string_view llama_release_name = "llama-b10621";

/// Downloads ggml-org's build for this machine, checks its hash, unpacks it into `folder`, and
/// makes sure that its llama-server starts here.
Result<> unpack_llama_release(const std::string& folder, UserPrompter& prompter,
                              const std::stop_token& stop);

}  // namespace rein::local
