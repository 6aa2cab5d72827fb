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

/// A WASM module, and what it may see.
struct ModuleUse {
  std::string path;
  std::shared_ptr<const wasm::Module> module;
  std::vector<std::string> read;  ///< Folders below the working folder.
  std::vector<std::string> write;
  bool read_project = false;

  /// Makes the missing `write` folders. Refuses a folder that links out of `cwd`.
  [[nodiscard]] Result<std::vector<wasm::Mount>> mounts(const std::string& cwd) const;
};

struct Parameter {
  std::string name;
  json::Object schema;  ///< Its `type`, and perhaps `description`, `enum` and `default`.
  bool required = true;
  bool allow_option = false;
  std::string flag;  ///< What a boolean becomes when it is true.
};

/// Arguments that stay or go together.
using ArgumentGroup = std::vector<std::string>;

struct ToolDeclaration {
  std::string name;
  std::string description;
  std::vector<Parameter> parameters;
  std::vector<ArgumentGroup> command;
  std::optional<ModuleUse> wasm;
  std::optional<Duration> timeout;
  std::string folder;  ///< Of its agent file.
};

enum class OnError { fail, warn, ignore };
Names names(OnError);

struct HookDeclaration {
  std::string event;
  std::string name;
  std::shared_ptr<const re2::RE2> matcher;  ///< Null matches all.
  std::string command;
  std::optional<ModuleUse> wasm;
  Duration timeout = std::chrono::seconds(30);
  OnError on_error = OnError::warn;
  std::string folder;
};

/// `tool` or `tool(pattern)`.
struct Rule {
  std::string text;
  std::string tool;  ///< Lower case.
  std::optional<std::string> pattern;
  std::string place;  ///< For messages.

  static Result<Rule> parse(std::string_view text);
};

struct Rules {
  std::vector<Rule> allow;
  std::vector<Rule> ask;
  std::vector<Rule> deny;
  std::vector<std::string> protect;
};

/// Who rein is to an authorisation server. With nothing set it registers itself.
struct OAuthClient {
  std::string id;
  std::string secret;
  std::string metadata_url;
  std::string scope;
  std::size_t callback_port = 0;
  bool acts_alone = false;  ///< It gets its tokens with its own secret, and no person signs in.
};

/// Has a `command` or a `url`. Its texts may name variables, until `with_variables` fills them in.
struct McpServer {
  std::string name;
  std::string type;  ///< Of transport, if it names one.
  std::string command;
  std::vector<std::string> args;
  std::map<std::string, std::string> env;
  std::string cwd;
  std::string url;
  std::map<std::string, std::string> headers;
  OAuthClient oauth;
  Duration timeout = std::chrono::seconds(60);  ///< For its start, and for silence during a call.
  Duration wait = std::chrono::seconds(5);      ///< How long the first request waits for it.
  bool skips_noise = false;
  bool enabled = true;
  bool literal = false;  ///< An editor gave it, and its texts name no variables.
};
using McpServers = std::map<std::string, McpServer>;

/// A command hook in Claude Code's settings.
struct ClaudeHook {
  std::string event;
  std::shared_ptr<const re2::RE2> matcher;
  std::string command;
  std::optional<std::vector<std::string>> arguments;  ///< With these there is no shell.
  std::optional<Rule> condition;
  Duration timeout{};
  bool in_background = false;
  bool once = false;               ///< In a session.
  bool blocks_on_failure = false;  ///< If it cannot start, crashes or times out.
};

}  // namespace rein::config
