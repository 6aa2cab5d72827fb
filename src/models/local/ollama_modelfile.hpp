#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"

/// Builds the chat template that Ollama needs for a model. Ollama 0.24 cannot run the Jinja
/// template in a GGUF file: it recognises a few old ones by their text, and sends other models the
/// bare prompt.
namespace rein::local {

/// Returns the template or renderer, and the stop words, for the GGUF file at `path`. Returns
/// nullopt if rein cannot describe the file's chat format to Ollama.
std::optional<json::Object> modelfile_for_gguf(const std::string& path);

json::Object modelfile_for_smollm2();

}  // namespace rein::local
