#pragma once

#include "api/session_store.hpp"
#include "config/agent_file.hpp"
#include "config/folders.hpp"

/// Stores the answer to the first run's question of which model to use.
namespace rein::config {

/// Appends the choice to the user's agent file, and keeps the rest of that as it is. If the result
/// would not be valid, the file is left alone and the error gives the lines to add.
Result<> save_model(const Folders& folders, const ModelChoice& choice,
                    const ProviderNames& provider_names);

/// The user may instead answer that rein shall look for a model at each start.
Result<> save_automatic_model(const Folders& folders);
bool is_model_automatic(const Folders& folders);

}  // namespace rein::config
