#pragma once

#include <map>
#include <string>

#include "base/result.hpp"
#include "config/folders.hpp"

/// The API keys that the user has given rein to keep. Their file is private, and lies in the state
/// folder, which the sandbox hides and which people do not commit with their dotfiles.
namespace rein::config {

std::string keys_file(const Folders& folders);

/// Each key under the name of the environment variable that it stands in for.
using SavedKeys = std::map<std::string, std::string>;

/// Empty if there is no file. An error never quotes the file.
Result<SavedKeys> read_saved_keys(const Folders& folders);

/// Keeps the other keys. Fails rather than overwrite a file that it cannot read.
Result<> save_key(const Folders& folders, const std::string& variable, const std::string& key);

}  // namespace rein::config
