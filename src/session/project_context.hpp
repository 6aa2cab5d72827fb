#pragma once

#include <string>

#include "base/secrets.hpp"
#include "config/settings_layers.hpp"
#include "session/options.hpp"

namespace rein::session {

/// Where rein works, with which settings and which keys.
struct ProjectContext {
  config::Folders folders;
  std::string cwd;
  config::LoadedSettings loaded;
  mutable Secrets secrets;  ///< Sessions add secrets to it; it has its own lock.
};

/// Returns the absolute path, with symbolic links resolved.
std::string resolved(const std::string& path);

/// A folder that the user named, resolved. `flag` is for the error.
Result<std::string> existing_folder(const std::string& path, std::string_view flag);

/// The folder of --cwd, else the current one.
Result<std::string> working_folder(const ProjectOptions& options);

/// Moves the keys out of the environment, so call it before any child starts. `also_secret` names
/// one more variable that holds a key.
Result<ProjectContext> load_context(const ProjectOptions& options, std::string cwd,
                                    const std::string& also_secret = {});

/// Trusts the settings, MCP servers and extensions of the project, and returns their files. Fails
/// if it has none.
Result<std::vector<std::string>> trust_project(const config::Folders& folders,
                                               const std::string& cwd);

/// Fails, and shows the change, if a trusted hook or extension file of the project has changed.
/// Running without those guards would allow what they forbid.
Result<> require_guards(const ProjectContext& context);

}  // namespace rein::session
