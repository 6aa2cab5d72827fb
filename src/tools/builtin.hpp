#pragma once

#include <memory>

#include "protocol/library.hpp"
#include "protocol/skill.hpp"
#include "protocol/tool.hpp"

namespace rein::tools {

struct Shell {
  std::string program;
  bool has_outside = false;  ///< A command may ask to leave the sandbox.
};

/// `bash`, and `job` for what it leaves running. Destroying them ends those jobs.
Tools shell_tools(const Shell& shell);

std::unique_ptr<Tool> make_read();
std::unique_ptr<Tool> make_write();
std::unique_ptr<Tool> make_edit();

/// Without ripgrep in the workspace, these two make do with find and grep.
std::unique_ptr<Tool> make_grep(bool has_ripgrep);
std::unique_ptr<Tool> make_glob(bool has_ripgrep);

std::unique_ptr<Tool> make_ask_user();
std::unique_ptr<Tool> make_plan();
std::unique_ptr<Tool> make_todo();

std::unique_ptr<Tool> make_skill(std::vector<Skill> skills);
std::unique_ptr<Tool> make_search(std::shared_ptr<Library> library, Shelf shelf);

}  // namespace rein::tools
