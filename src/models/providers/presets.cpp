#include "models/providers/presets.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace rein::providers {
namespace {

constexpr auto preset_table = std::to_array<Preset>({
    {.name = "ollama",
     .api = Api::ollama,
     .base_url = "http://127.0.0.1:11434",
     .url_variable = "OLLAMA_HOST",
     .key_variable = "OLLAMA_API_KEY",
     .start_hint = "Start it with `ollama serve`",
     .desktop = true},
    {.name = "llamacpp",
     .base_url = "http://127.0.0.1:8080/v1",
     .key_variable = "LLAMA_API_KEY",
     .start_hint = "Start it with `llama-server -m MODEL.gguf`",
     .desktop = true,
     // llama-server's default port is moving from 8080 to this one.
     .second_url = "http://127.0.0.1:9931/v1",
     .has_props = true,
     .thinking = ThinkingStyle::template_flag,
     .strict_turns = true},
    {.name = "lmstudio",
     .base_url = "http://127.0.0.1:1234/v1",
     .key_variable = "LM_API_TOKEN",
     .start_hint = "Start it with `lms server start`",
     .desktop = true,
     .models_route = "/api/v0/models",
     .strict_turns = true},
    {.name = "dmr",
     .base_url = "http://127.0.0.1:12434/engines/v1",
     .start_hint = "Turn on Docker Model Runner's TCP port",
     .desktop = true,
     .bare_path = "/engines/v1",
     .thinking = ThinkingStyle::template_flag,
     .strict_turns = true},
    {.name = "llmman",
     .base_url = "http://127.0.0.1:17434/v1",
     .start_hint = "Start it with `llmman serve`",
     .desktop = true,
     .thinking = ThinkingStyle::template_flag,
     .strict_turns = true},
    // Discovery skips vLLM, because its port 8000 more often belongs to a web application.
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
     .second_key_variable = "ANTHROPIC_AUTH_TOKEN",
     .default_model = "claude-sonnet-5-5"},
    {.name = "responses",
     .api = Api::responses,
     .base_url = "https://api.openai.com/v1",
     .url_variable = "OPENAI_BASE_URL",
     .key_variable = "OPENAI_API_KEY",
     .default_model = "gpt-6.2-sol",
     .lists_windows = false},
    {.name = "openai",
     .base_url = "https://api.openai.com/v1",
     .url_variable = "OPENAI_BASE_URL",
     .key_variable = "OPENAI_API_KEY",
     .default_model = "gpt-5.2",
     .generic = true,
     .lists_windows = false,
     .openai_fields = true},
    {.name = "gemini",
     .base_url = "https://generativelanguage.googleapis.com/v1beta/openai",
     .key_variable = "GEMINI_API_KEY",
     .second_key_variable = "GOOGLE_API_KEY",
     .default_model = "gemini-flash-latest",
     .listed_prefix = "models/",
     .lists_windows = false},
    {.name = "openrouter",
     .base_url = "https://openrouter.ai/api/v1",
     .key_variable = "OPENROUTER_API_KEY",
     .default_model = "moonshotai/kimi-k2.7-code",
     .aggregator = true,
     .thinking = ThinkingStyle::openrouter,
     .reports_cost = true,
     .claude_cache_control = true},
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
     .usage_option = false,
     .cache_key = true,
     .short_call_ids = true},
    {.name = "groq",
     .base_url = "https://api.groq.com/openai/v1",
     .key_variable = "GROQ_API_KEY",
     .default_model = "openai/gpt-oss-120b"},
    {.name = "bedrock",
     .api = Api::anthropic,
     .base_url = "https://bedrock-runtime.REGION.amazonaws.com",
     .url_variable = "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
     .key_variable = "AWS_BEARER_TOKEN_BEDROCK",
     .default_model = "claude-sonnet-5-5",
     .cloud = Cloud::bedrock},
    {.name = "vertex",
     .api = Api::anthropic,
     .base_url = "https://REGION-aiplatform.googleapis.com/v1",
     .url_variable = "ANTHROPIC_VERTEX_BASE_URL",
     .default_model = "claude-sonnet-5-5",
     .cloud = Cloud::vertex},
    {.name = "azure",
     .api = Api::responses,
     .base_url = "https://RESOURCE.openai.azure.com",
     .url_variable = "AZURE_OPENAI_ENDPOINT",
     .key_variable = "AZURE_OPENAI_AD_TOKEN",
     .second_key_variable = "AZURE_OPENAI_API_KEY",
     .cloud = Cloud::azure},
});

}  // namespace

std::span<const Preset> presets() { return preset_table; }

const Preset* find_preset(std::string_view name) {
  const auto* found = std::ranges::find(preset_table, name, &Preset::name);
  return found == preset_table.end() ? nullptr : found;
}

const Preset& with_api(const Preset& cloud, Api api) {
  static const std::vector<Preset> variants = [] {
    std::vector<Preset> all;
    for (const Preset& preset : preset_table)
      for (const Api one : {Api::chat, Api::responses, Api::anthropic})
        if (preset.cloud != Cloud::none) all.emplace_back(preset).api = one;
    return all;
  }();
  return *std::ranges::find_if(
      variants, [&](const Preset& one) { return one.cloud == cloud.cloud && one.api == api; });
}

}  // namespace rein::providers
