#pragma once

#include <string>

#include "config/sandbox_settings.hpp"

namespace rein::session {

/// Describes the date, the operating system and the state of git in `root`, for the system prompt.
/// It reads a few small files and starts no process, so that the first request does not wait.
std::string environment_facts(const std::string& root, const config::SandboxSettings& sandbox);

}  // namespace rein::session
