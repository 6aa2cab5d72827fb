#pragma once

#include "api/slash_command.hpp"
#include "policy/grants.hpp"
#include "session/project_context.hpp"

/// The slash commands that show and change the user's grants. They are safe on any thread.
namespace rein::session {

struct PermissionCommands {
  std::shared_ptr<policy::Grants> grants;
  std::string root;
  bool imposed = false;  ///< The machine's policy sets the sandbox.
  bool remote = false;

  /// `/permissions`, `/permissions allow WHAT` and `/permissions revoke WHAT`.
  [[nodiscard]] Result<CommandResult> permissions(const std::string& arguments) const;

  /// `/add-dir FOLDER`, which holds for this session.
  [[nodiscard]] Result<CommandResult> add_folder(const std::string& folder) const;
};

}  // namespace rein::session
