#include "models/providers/presets.hpp"

#include <algorithm>
#include <array>

namespace rein::providers {
namespace {

constexpr auto preset_table = std::to_array<Preset>({
    {.name = "ollama",
     .api = Api::ollama,
     .base_url = "http://127.0.0.1:11434",
     .url_variable = "OLLAMA_HOST",
     .key_variable = "OLLAMA_API_KEY",
     .start_hint = "Start it with `ollama serve`"},
    {.name = "llamacpp",
     .base_url = "http://127.0.0.1:8080/v1",
     .key_variable = "LLAMA_API_KEY",
     .start_hint = "Start it with `llama-server -m MODEL.gguf`",
     .thinking = ThinkingStyle::template_flag,
     .strict_turns = true},
    {.name = "lmstudio",
     .base_url = "http://127.0.0.1:1234/v1",
     .key_variable = "LM_API_TOKEN",
     .start_hint = "Start it with `lms server start`",
     .strict_turns = true},
    {.name = "dmr",
     .base_url = "http://127.0.0.1:12434/engines/v1",
     .start_hint = "Turn on Docker Model Runner's TCP port",
     .thinking = ThinkingStyle::template_flag,
     .strict_turns = true},
    {.name = "llmman",
     .base_url = "http://127.0.0.1:17434/v1",
     .start_hint = "Start it with `llmman serve`",
     .thinking = ThinkingStyle::template_flag,
     .strict_turns = true},
    {.name = "vllm",
     .base_url = "http://127.0.0.1:8000/v1",
     .key_variable = "VLLM_API_KEY",
     .start_hint = "Start it with `vllm serve MODEL --enable-auto-tool-choice`",
     .thinking = ThinkingStyle::template_flag,
     .strict_turns = true},
    {.name = "anthropic",
     .api = Api::anthropic,
     .base_url = "https://api.anthropic.com",
     .url_variable = "ANTHROPIC_BASE_URL",
     .key_variable = "ANTHROPIC_API_KEY",
     .default_model = "claude-sonnet-5-5"},
    {.name = "responses",
     .api = Api::responses,
     .base_url = "https://api.openai.com/v1",
     .url_variable = "OPENAI_BASE_URL",
     .key_variable = "OPENAI_API_KEY",
     .default_model = "gpt-6.2-sol"},
    {.name = "openai",
     .base_url = "https://api.openai.com/v1",
     .url_variable = "OPENAI_BASE_URL",
     .key_variable = "OPENAI_API_KEY",
     .default_model = "gpt-5.2"},
    {.name = "gemini",
     .base_url = "https://generativelanguage.googleapis.com/v1beta/openai",
     .key_variable = "GEMINI_API_KEY",
     .default_model = "gemini-flash-latest"},
    {.name = "openrouter",
     .base_url = "https://openrouter.ai/api/v1",
     .key_variable = "OPENROUTER_API_KEY",
     .default_model = "moonshotai/kimi-k2.7-code",
     .thinking = ThinkingStyle::openrouter,
     .reports_cost = true},
    {.name = "deepseek",
     .base_url = "https://api.deepseek.com/v1",
     .key_variable = "DEEPSEEK_API_KEY",
     .default_model = "deepseek-v4-pro",
     .thinking = ThinkingStyle::deepseek},
    {.name = "mistral",
     .base_url = "https://api.mistral.ai/v1",
     .key_variable = "MISTRAL_API_KEY",
     .default_model = "mistral-medium-latest",
     .strict_turns = true,
     .usage_option = false},
    {.name = "groq",
     .base_url = "https://api.groq.com/openai/v1",
     .key_variable = "GROQ_API_KEY",
     .default_model = "openai/gpt-oss-120b"},
});

}  // namespace

std::span<const Preset> presets() { return preset_table; }

const Preset* find_preset(std::string_view name) {
  const auto* found = std::ranges::find(preset_table, name, &Preset::name);
  return found == preset_table.end() ? nullptr : found;
}

}  // namespace rein::providers
