#pragma once

#include <string>
#include <vector>

#include "api/interceptor.hpp"
#include "config/declarations.hpp"

namespace rein::hooks {

/// One interceptor for each answering hook, in order, and one for all observing hooks.
Interceptors make_hooks(const std::vector<config::HookDeclaration>& declarations,
                        const std::string& cache);

struct ClaudeOptions {
  std::string project_root;
  std::string transcript_path;
  std::string env_file;  ///< What SessionStart hooks write there is read by each later command.
  std::string agents_folder;  ///< Holds the transcripts of sub-agents.
};

/// Claude Code's command hooks, with their own names, formats and failure rules.
std::unique_ptr<Interceptor> make_claude_hooks(std::vector<config::ClaudeHook> hooks,
                                               ClaudeOptions options, Workspace& workspace);

}  // namespace rein::hooks
