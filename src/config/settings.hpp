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
#include "config/setting_list.hpp"

/// This folder reads and validates rein's configuration: agent files, flags, Claude Code's
/// settings, MCP servers, extension manifests, skills and AGENTS.md. setting_list.hpp declares the
/// keys, agent_file.hpp parses one file into `Settings`, settings_layers.hpp merges the layers, and
/// trust.hpp decides whether a project's files may run code or loosen restrictions.
namespace rein::config {

/// Prices in US dollars per million tokens.
struct Price {
  double input = 0;
  double output = 0;
  double cached = 0;
  double cache_write = 0;
};

/// A shell line that prints an API key.
struct KeyCommand {
  std::string line;
  std::string folder;  ///< The line runs here, beside its agent file.
  bool operator==(const KeyCommand&) const = default;
};

/// HTTP headers by their names in lower case. A value may hold `${VARIABLE}`.
using RequestHeaders = std::map<std::string, std::string>;

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define REIN_DECLARE_SETTING(key, member, type, ...) type member;

/// The model keys, which a profile may also hold. An empty member is not set.
struct ModelSettings {
  REIN_MODEL_SETTINGS(REIN_DECLARE_SETTING)

  /// Applies what `top` sets. Changing the provider drops the old provider's settings, so that its
  /// API key is never sent to the new server.
  void overlay(const ModelSettings& top);

  /// Drops the key and the headers, which are meant for one server only.
  void drop_credentials();
};

using Profiles = std::map<std::string, ModelSettings>;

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
  REIN_SETTINGS(REIN_DECLARE_SETTING)
  /// Set by `yolo: false`, which cancels an earlier yolo mode but keeps `ask` mode. The parser
  /// turns `yolo` into this member or `mode`, and leaves `yolo` itself empty.
  bool not_yolo = false;
  Rules rules;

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

#undef REIN_DECLARE_SETTING

/// Whether a file's `key` took effect. `kept` is the result of `Settings::tightening` for that
/// file.
bool is_honoured(std::string_view key, const Settings& kept);

}  // namespace rein::config
