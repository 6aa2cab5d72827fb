#pragma once

#include <span>
#include <string_view>

namespace rein::providers {

enum class Api { chat, responses, anthropic, ollama };

/// A platform that serves several makers' models, with an address and credentials of its own kind.
enum class Cloud { none, bedrock, vertex, azure };

/// How a chat-completions server expects the thinking level to be sent.
enum class ThinkingStyle { effort, template_flag, openrouter, deepseek };

/// A named provider: the API that it speaks, its defaults and its quirks. Adding a provider on
/// an existing API takes one row in presets.cpp, and a run of scripts/generate_agent_schema.py.
struct Preset {
  std::string_view name;
  Api api = Api::chat;
  std::string_view base_url;
  std::string_view url_variable;
  std::string_view key_variable;
  std::string_view second_key_variable;  ///< This is read if `key_variable` is not set.
  std::string_view default_model;        ///< Only a hosted service has one.
  std::string_view start_hint;           ///< How to start a self-hosted server.

  /// Discovery looks for this server on this machine, and a session warms its prompt cache.
  bool desktop = false;
  std::string_view second_url;         ///< Discovery also tries this address.
  std::string_view bare_path = "/v1";  ///< This is appended to an address that has no path.
  /// Many other servers are reached under this name, so the default model is not assumed for them.
  bool generic = false;
  bool aggregator = false;    ///< The service offers many vendors' models, named `vendor/model`.
  Cloud cloud = Cloud::none;  ///< At a cloud, `base_url` is only an example for messages.

  std::string_view models_route;   ///< This route of the server's own is tried before `/models`.
  std::string_view listed_prefix;  ///< This is removed from the names in the model list.
  bool lists_windows = true;       ///< The service's model list includes context windows.
  bool has_props = false;  ///< llama-server's `/props` is read even if the window is configured.

  // The remaining members apply only to chat completions.
  ThinkingStyle thinking = ThinkingStyle::effort;
  bool strict_turns = false;  ///< A user message must directly follow an assistant message.
  bool usage_option = true;   ///< The server accepts `stream_options`.
  bool reports_cost = false;
  bool openai_fields =
      false;               ///< The service takes `prompt_cache_key` and `max_completion_tokens`.
  bool cache_key = false;  ///< The service takes `prompt_cache_key` alone.
  bool claude_cache_control = false;  ///< Requests for `anthropic/` models take `cache_control`.
  bool short_call_ids = false;        ///< A tool call's id must be nine letters and digits.

  [[nodiscard]] bool hosted() const { return !default_model.empty() || cloud != Cloud::none; }
};

/// Returns the self-hosted servers, then the hosted services, each in the order that discovery
/// tries.
std::span<const Preset> presets();

const Preset* find_preset(std::string_view name);

/// Returns a cloud's preset with that API, since at a cloud the API depends on the model.
const Preset& with_api(const Preset& cloud, Api api);

}  // namespace rein::providers
