#pragma once

#include <span>
#include <string_view>

namespace rein::providers {

enum class Api { chat, responses, anthropic, ollama };

/// How a chat-completions server expects the thinking level to be sent.
enum class ThinkingStyle { effort, template_flag, openrouter, deepseek };

/// A named provider: the API that it speaks, its defaults and its quirks.
struct Preset {
  std::string_view name;
  Api api = Api::chat;
  std::string_view base_url;
  std::string_view url_variable;
  std::string_view key_variable;
  std::string_view default_model;  ///< Only a hosted service has one.
  std::string_view start_hint;     ///< How to start a self-hosted server.
  ThinkingStyle thinking = ThinkingStyle::effort;
  bool strict_turns = false;  ///< A user message must directly follow an assistant message.
  bool usage_option = true;   ///< The server accepts `stream_options`.
  bool reports_cost = false;

  [[nodiscard]] bool hosted() const { return !default_model.empty(); }
};

/// Returns the self-hosted servers, then the hosted services, each in the order that discovery
/// tries.
std::span<const Preset> presets();

const Preset* find_preset(std::string_view name);

}  // namespace rein::providers
