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

/// Returns this process's variables as NAME=VALUE, with `changes` applied. An entry without `=`
/// removes that variable.
std::vector<std::string> environment_with(std::span<const std::string> changes);

/// Removes the named variables, and any other with one of their values, from the environment, so
/// that no child inherits them or reads them in /proc. The result includes those of earlier calls.
Secrets take_secrets(std::span<const std::string> names);

/// The path of a program on PATH.
std::optional<std::string> find_program(std::string_view name);

std::string home_folder();

/// Replaces a leading `~` with the home folder.
std::string expand_home(std::string_view path);

/// Replaces the home folder with `~`, for display.
std::string shorten_home(std::string_view path);

/// Like `expand_home`, but `~/.config`, `~/.cache` and `~/.local/share` follow the XDG variables.
std::string expand_xdg(std::string_view path);

}  // namespace rein::os
