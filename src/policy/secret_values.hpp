#pragma once

#include <string_view>

#include "base/secrets.hpp"

/// Tells the passwords and tokens among a user's settings from the rest. No I/O.
namespace rein::policy {

/// Whether a file's name is like `.env` or `prod.env`, and not that of an example.
bool is_env_file(std::string_view path);

/// Has `secrets` hide the secret values in the text of such a file.
void hide_assignments(std::string_view text, Secrets& secrets);

/// The same for one NAME=VALUE of the environment.
void hide_variable(std::string_view entry, Secrets& secrets);

}  // namespace rein::policy
