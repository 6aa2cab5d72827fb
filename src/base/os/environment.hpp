#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/secrets.hpp"

namespace rein::os {

/// A variable's value; empty if it is not set.
std::string env(std::string_view name);

/// This process's variables as NAME=VALUE, with those of `changes` replacing or joining them. A
/// bare name drops one.
std::vector<std::string> environment_with(std::span<const std::string> changes);

/// Moves the named variables, and any other that holds one of their values, out of the environment,
/// so that no child inherits them or reads them in /proc. It gives those of earlier calls too.
Secrets take_secrets(std::span<const std::string> names);

/// The path of a program on PATH.
std::optional<std::string> find_program(std::string_view name);

std::string home_folder();

/// Replaces a leading `~`.
std::string expand_home(std::string_view path);

/// The reverse, for showing a path.
std::string shorten_home(std::string_view path);

/// The same, but with `~/.config`, `~/.cache` and `~/.local/share` where the XDG variables put
/// them.
std::string expand_xdg(std::string_view path);

}  // namespace rein::os
