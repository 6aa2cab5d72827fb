#pragma once

#include <string>
#include <vector>

#include "api/interceptor.hpp"
#include "config/declarations.hpp"

/// Hooks are user-supplied commands or WASM modules that run at fixed points of a session, and can
/// observe, block or change what happens there. Both rein's own hooks and Claude Code's are
/// supported, each as `Interceptor`s.
namespace rein::hooks {

/// Makes one interceptor for each hook whose reply matters, in order, and one for all hooks that
/// only observe.
Interceptors make_hooks(const std::vector<config::HookDeclaration>& declarations,
                        const std::string& cache);

struct ClaudeOptions {
  std::string project_root;
  std::string transcript_path;
  /// SessionStart hooks write to this file, and each later command reads it.
  std::string env_file;
  std::string agents_folder;           ///< Holds the transcripts of subagents.
  std::vector<std::string> variables;  ///< NAME=VALUE, for every hook.
};

/// Claude Code's command hooks, with their own names, formats and failure rules.
std::unique_ptr<Interceptor> make_claude_hooks(std::vector<config::ClaudeHook> hooks,
                                               ClaudeOptions options, Workspace& workspace);

}  // namespace rein::hooks
