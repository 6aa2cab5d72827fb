#pragma once

#include <string>

#include "app/command_line.hpp"
#include "base/secrets.hpp"
#include "config/layers.hpp"

namespace rein::app {

/// Where rein works, with which settings and which keys.
struct Context {
  config::Folders folders;
  std::string cwd;
  config::Loaded loaded;
  mutable Secrets secrets;  ///< Sessions add to it, under its own lock.
};

/// Absolute, with its links followed.
std::string resolved(const std::string& path);

/// A folder that the user named, resolved. `flag` is for the error.
Result<std::string> existing_folder(const std::string& path, std::string_view flag);

/// The folder of --cwd, else the current one.
Result<std::string> working_folder(const Invocation& invocation);

/// Moves the keys out of the environment, so call it before any child starts. `also_secret` names
/// one more variable that holds a key.
Result<Context> load_context(const Invocation& invocation, std::string cwd,
                             const std::string& also_secret = {});

}  // namespace rein::app
