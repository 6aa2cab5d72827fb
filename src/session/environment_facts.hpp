#pragma once

#include <string>

#include "config/sandbox_settings.hpp"

namespace rein::session {

/// Describes the date, the operating system and the state of git, for the system prompt. It only
/// reads a few small files: running git would delay the first request, and a repository's settings
/// can make git run programs.
std::string environment_facts(const std::string& root, const config::SandboxSettings& sandbox);

}  // namespace rein::session
