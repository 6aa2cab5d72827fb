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

/// This folder reads and validates rein's configuration: agent files, flags, Claude Code's
/// settings, MCP servers, extension manifests, skills and AGENTS.md. agent_file.hpp parses one file
/// into `Settings`, settings_layers.hpp merges the layers, and trust.hpp decides whether a
/// project's files may run code or loosen restrictions.
namespace rein::config {

/// Prices in US dollars per million tokens.
struct Price {
  double input = 0;
  double output = 0;
  double cached = 0;
  double cache_write = 0;
};

/// The model keys, which a profile may also hold. An empty member is not set.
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
  /// How long the local server keeps running after its last session.
  std::optional<Duration> keep_loaded;

  /// Applies what `top` sets. Changing the provider drops the old provider's settings, so that its
  /// API key is never sent to the new server.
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

/// The settings from one agent file, from the flags, or from several of those layers merged.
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
  /// Set by `yolo: false`, which cancels an earlier yolo mode but keeps `ask` mode.
  bool not_yolo = false;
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

  /// Applies what `top` sets. Hooks and rules accumulate, and a tool or server replaces one of the
  /// same name.
  void overlay(const Settings& top);

  /// Returns only those settings of `top` that restrict these settings further.
  [[nodiscard]] Settings tightening(const Settings& top) const;

  /// False for an agent that is meant to have only its declared tools.
  [[nodiscard]] bool is_general() const { return bash_tool != false || edit_tools != false; }

  [[nodiscard]] std::size_t turn_limit() const { return max_turns.value_or(200); }
  [[nodiscard]] Mode permission_mode() const { return mode.value_or(Mode::auto_); }
};

/// Whether a file's `key` took effect. `kept` is the result of `Settings::tightening` for that
/// file.
bool is_honoured(std::string_view key, const Settings& kept);

}  // namespace rein::config
