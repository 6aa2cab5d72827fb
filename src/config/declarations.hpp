#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.hpp"
#include "base/json.hpp"
#include "base/time.hpp"
#include "base/wasm/module.hpp"

namespace re2 {
class RE2;
}

/// The tools, hooks and rules that an agent file declares, checked and with their paths resolved.
namespace rein::config {

/// A WASM module and the folders that it may access.
struct ModuleUse {
  std::string path;
  std::shared_ptr<const wasm::Module> module;
  std::vector<std::string> read;  ///< Folders below the working folder.
  std::vector<std::string> write;
  bool read_project = false;

  /// Returns the mounts, creating missing `write` folders. Fails if a folder links out of `cwd`.
  [[nodiscard]] Result<std::vector<wasm::Mount>> mounts(const std::string& cwd) const;
};

struct Parameter {
  std::string name;
  json::Object schema;  ///< Holds `type`, and optionally `description`, `enum` and `default`.
  bool required = true;
  bool allow_option = false;
  std::string flag;  ///< For a boolean, the argument to pass when it is true.
};

/// Command arguments that are included or omitted together.
using ArgumentGroup = std::vector<std::string>;

struct ToolDeclaration {
  std::string name;
  std::string description;
  std::vector<Parameter> parameters;
  std::vector<ArgumentGroup> command;
  std::optional<ModuleUse> wasm;
  std::optional<Duration> timeout;
  std::string folder;  ///< The folder of the agent file that declares the tool.
};

enum class OnError { fail, warn, ignore };
Names names(OnError);

struct HookDeclaration {
  std::string event;
  std::string name;
  std::shared_ptr<const re2::RE2> matcher;  ///< Null matches everything.
  std::string command;
  std::optional<ModuleUse> wasm;
  Duration timeout = std::chrono::seconds(30);
  OnError on_error = OnError::warn;
  std::string folder;
};

/// A permission rule, written as `tool` or `tool(pattern)`.
struct Rule {
  std::string text;
  std::string tool;  ///< Lower case.
  std::optional<std::string> pattern;
  std::string place;  ///< Where the rule is defined, for messages.

  static Result<Rule> parse(std::string_view text);
};

struct Rules {
  std::vector<Rule> allow;
  std::vector<Rule> ask;
  std::vector<Rule> deny;
  std::vector<std::string> protect;
};

struct IdentityProvider {
  std::string token_url;
  std::string client_id;
  std::string client_secret;
  std::string id_token;  ///< The user's OpenID Connect ID token.
};

/// rein's client identity at an OAuth server. If nothing is set, rein registers itself dynamically.
struct OAuthClient {
  std::string id;
  std::string secret;
  std::string metadata_url;
  std::string scope;
  std::size_t callback_port = 0;
  bool acts_alone = false;  ///< Uses the client credentials grant, so no user signs in.
  std::string private_key;  ///< PEM. It authenticates the client instead of `secret`.
  std::string issuer;       ///< Replaces the authorisation server that the MCP server names.
  IdentityProvider identity_provider;

  [[nodiscard]] bool needs_browser() const {
    return !acts_alone && identity_provider.token_url.empty();
  }
};

/// An MCP server, given by a `command` or a `url`. Its strings may refer to environment variables
/// until `with_variables` expands them.
struct McpServer {
  std::string name;
  std::string type;  ///< The transport, if one is named.
  std::string command;
  std::vector<std::string> args;
  std::map<std::string, std::string> env;
  std::string cwd;
  std::string url;
  std::map<std::string, std::string> headers;
  OAuthClient oauth;
  Duration timeout = std::chrono::seconds(60);  ///< Limits startup, and silence during a call.
  /// How long the first model request waits for the server.
  Duration wait = std::chrono::seconds(5);
  bool skips_noise = false;
  bool enabled = true;
  bool literal = false;  ///< Supplied by an editor, so variables in its strings are not expanded.
};
using McpServers = std::map<std::string, McpServer>;

/// A command hook in Claude Code's settings.
struct ClaudeHook {
  std::string event;
  std::shared_ptr<const re2::RE2> matcher;
  std::string command;
  std::optional<std::vector<std::string>> arguments;  ///< If set, the command runs without a shell.
  std::optional<Rule> condition;
  Duration timeout{};
  bool in_background = false;
  bool once = false;  ///< Runs at most once per session.
  /// Blocks the action if the hook cannot start, crashes or times out.
  bool blocks_on_failure = false;
};

}  // namespace rein::config
