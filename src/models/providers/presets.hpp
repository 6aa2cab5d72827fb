#pragma once

#include <span>
#include <string_view>

namespace rein::providers {

enum class Api { chat, responses, anthropic, ollama };

/// How a chat-completions server wants to be told how much to think.
enum class ThinkingStyle { effort, template_flag, openrouter, deepseek };

/// A provider name: an API, and what one server does differently.
struct Preset {
  std::string_view name;
  Api api = Api::chat;
  std::string_view base_url;
  std::string_view url_variable;
  std::string_view key_variable;
  std::string_view default_model;  ///< Only a hosted service has one.
  std::string_view start_hint;     ///< How to start a server of one's own.
  ThinkingStyle thinking = ThinkingStyle::effort;
  bool strict_turns = false;  ///< A user's message must follow the assistant's.
  bool usage_option = true;   ///< It takes `stream_options`.
  bool reports_cost = false;

  [[nodiscard]] bool hosted() const { return !default_model.empty(); }
};

/// Servers of one's own come first, then hosted services, each in the order that discovery tries.
std::span<const Preset> presets();

const Preset* find_preset(std::string_view name);

}  // namespace rein::providers
