#pragma once

#include <memory>

#include "api/recall.hpp"
#include "api/skill.hpp"
#include "api/tool.hpp"

/// The built-in tools that the model can call: the shell, reading, writing and searching files,
/// asking the user, and loading skills. The subfolders add tools from agent files and MCP servers,
/// and web fetching.
namespace rein::tools {

class Jobs;

struct ShellTools {
  std::string program;
  bool has_outside = false;  ///< A command may ask to leave the sandbox.
  std::shared_ptr<Jobs> jobs;
  ShellState state;                                   ///< What the first command starts with.
  std::function<void(const ShellState&)> save_state;  ///< Called after each change. May be empty.
  /// Returns NAME=VALUE entries for each command that stays in the workspace. May be empty.
  std::function<std::vector<std::string>()> variables;
};

/// Makes `bash`, and `job` for its background commands.
Tools shell_tools(const ShellTools& shell);
std::unique_ptr<Tool> make_job(std::shared_ptr<Jobs> jobs);

std::unique_ptr<Tool> make_read();
std::unique_ptr<Tool> make_write();
std::unique_ptr<Tool> make_edit();

/// If the workspace has no ripgrep, the grep and glob tools fall back to find and grep.
std::unique_ptr<Tool> make_grep(bool has_ripgrep);
std::unique_ptr<Tool> make_glob(bool has_ripgrep);

std::unique_ptr<Tool> make_ask_user();
std::unique_ptr<Tool> make_plan();
std::unique_ptr<Tool> make_todo();

std::unique_ptr<Tool> make_skill(std::vector<Skill> skills);
std::unique_ptr<Tool> make_search(std::shared_ptr<RecallService> library, RecallSource source);

}  // namespace rein::tools
