#pragma once

#include <string_view>

#include "base/secrets.hpp"

/// Recognises passwords and tokens among environment variables and `.env` settings. No I/O.
namespace rein::policy {

/// Whether `path` names an env file such as `.env` or `prod.env`. Example files do not count.
bool is_env_file(std::string_view path);

/// Adds the secret values in an env file's text to `secrets`.
void hide_assignments(std::string_view text, Secrets& secrets);

/// Adds the value of one NAME=VALUE environment entry to `secrets`, if it is a secret.
void hide_variable(std::string_view entry, Secrets& secrets);

}  // namespace rein::policy
