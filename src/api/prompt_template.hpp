#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "api/commands.hpp"
#include "api/skill.hpp"
#include "api/workspace.hpp"

/// Turns a skill or a command of the user's own into a prompt.
namespace rein {

/// A body with its arguments filled in, whose commands have not run yet.
struct FilledTemplate {
  struct Part {
    std::string text;
    bool is_command = false;  ///< `text` is a shell line, whose output takes its place.
  };
  std::vector<Part> parts;
  std::vector<std::string> mentions;  ///< Each `@word`, which may name a file.
  std::string folder;                 ///< The skill's.

  [[nodiscard]] bool needs_tools() const;
};

/// Substitutes `$ARGUMENTS`, `$1`, named arguments and variables. If the body takes no argument,
/// they follow it. Arguments stay text: they are quoted in a command, and never start one. No I/O.
FilledTemplate fill_template(const Skill& skill, std::string_view arguments);

struct TemplateTools {
  Workspace& workspace;
  std::function<bool(const std::string&)> hides;
  /// Runs a call through the gate.
  std::function<std::shared_ptr<const ToolResult>(ToolCall, const std::stop_token&)> call;
};

/// Runs the commands, and appends the files that are mentioned. A call that fails or is refused
/// leaves its error in the prompt. `tools` is not used unless the template `needs_tools`.
Result<command::Prompt> render_template(const FilledTemplate& filled, const TemplateTools& tools,
                                        const std::stop_token& stop);

}  // namespace rein
