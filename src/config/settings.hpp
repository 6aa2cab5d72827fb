#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/guidance.hpp"
#include "api/mode.hpp"
#include "api/provider.hpp"
#include "base/json.hpp"
#include "base/time.hpp"
#include "config/declarations.hpp"
#include "config/sandbox_settings.hpp"

namespace rein::config {

/// US dollars for a million tokens.
struct Price {
  double input = 0;
  double output = 0;
  double cached = 0;
  double cache_write = 0;
};

/// The keys that a profile may hold. Empty means not set.
struct ModelSettings {
  std::string provider;
  std::string model;
  std::string base_url;
  std::string key_variable;
  std::optional<std::size_t> context_window;
  json::Object sampling;
  std::optional<Thinking> thinking;
  std::optional<Duration> first_token_timeout;
  std::optional<Duration> watchdog_timeout;
  std::optional<Price> price;
  std::optional<Duration> keep_loaded;  ///< How long rein's own server outlasts its last session.

  /// What `top` sets wins. A change of provider drops what was meant for the old one, so that its
  /// key never goes to the new one's server.
  void overlay(const ModelSettings& top);
};

struct Embeddings {
  ModelSettings model;
  std::size_t dimensions = 0;
};

struct Recall {
  bool enabled = false;
  std::size_t hits = 3;
  double least_score = 0.6;
};

struct CheckpointSettings {
  bool enabled = true;
  std::size_t megabytes = 1000;
};

struct AgentLimits {
  std::size_t most = 32;
  std::size_t depth = 2;
  std::optional<std::size_t> at_once;
};

/// One agent file, the flags, or several of those laid over each other.
struct Settings {
  ModelSettings model;
  std::map<std::string, ModelSettings> profiles;
  std::optional<std::string> system;
  std::optional<std::size_t> max_turns;
  std::optional<double> max_cost;
  std::optional<bool> bash_tool;
  std::optional<bool> edit_tools;
  std::optional<bool> plan_tool;
  std::optional<bool> fetch_tool;
  std::optional<bool> ask_user_tool;
  std::optional<bool> agents_md;
  std::optional<std::string> skills_dir;
  std::optional<std::string> docs_dir;
  std::optional<Embeddings> embeddings;
  std::optional<Recall> recall;
  std::optional<CheckpointSettings> checkpoints;
  std::optional<bool> bell;
  std::optional<Duration> idle_timeout;
  std::optional<std::string> relay;  ///< An address, or `off`.
  std::optional<bool> extensions;
  std::optional<AgentLimits> agents;
  std::optional<std::string> description;
  std::optional<Mode> mode;
  bool not_yolo = false;  ///< `yolo: false`, which undoes an earlier yolo and leaves `ask` alone.
  SandboxSettings sandbox;
  std::optional<HarnessKind> harness;
  std::optional<Guidance> guidance;
  std::optional<std::string> verify;
  std::optional<std::string> task_profile;
  std::optional<std::size_t> attempts;
  std::optional<std::string> escalate;  ///< The profile that takes over a failed task.
  std::vector<ToolDeclaration> tools;
  std::vector<HookDeclaration> hooks;
  Rules rules;
  std::optional<bool> display_hooks;
  std::optional<bool> claude_project_hooks;
  std::optional<bool> claude_user_hooks;
  std::optional<McpServers> mcp_servers;
  std::string acp_name;
  std::string acp_title;

  /// Hooks and rules add up, and a tool or a server replaces one of the same name.
  void overlay(const Settings& top);

  /// The part of `top` that only takes rights away from these settings.
  [[nodiscard]] Settings tightening(const Settings& top) const;

  /// False for an agent that is meant to have only its declared tools.
  [[nodiscard]] bool is_general() const { return bash_tool != false || edit_tools != false; }

  [[nodiscard]] std::size_t turn_limit() const { return max_turns.value_or(200); }
  [[nodiscard]] Mode permission_mode() const { return mode.value_or(Mode::auto_); }
};

/// Whether a file's `key` took effect, going by what `tightening` has `kept` of it.
bool is_honoured(std::string_view key, const Settings& kept);

}  // namespace rein::config
