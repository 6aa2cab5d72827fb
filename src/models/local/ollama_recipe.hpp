#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"

/// How Ollama must be told to talk to a model. Ollama 0.24 cannot run the Jinja template in a GGUF
/// file: it knows a few old ones by their text, and gives any other model the bare prompt.
namespace rein::local {

/// The template or renderer, and the stop words, for the GGUF file at `path`. Nothing if its chat
/// format is one that rein cannot describe to Ollama.
std::optional<json::Object> recipe_for_gguf(const std::string& path);

json::Object recipe_for_smollm2();

}  // namespace rein::local
