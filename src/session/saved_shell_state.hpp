#pragma once

#include "api/tool.hpp"

/// Keeps the shell's working folder and exported variables beside a session's file, for a resume.
namespace rein::session {

/// Returns a fresh state if none was saved for the project at `root`.
ShellState load_shell_state(const std::string& session_path, const std::string& root);

/// Leaves out the variables that hold a secret.
Result<> save_shell_state(const std::string& session_path, const std::string& root,
                          const ShellState& state, const Secrets& secrets);

}  // namespace rein::session
