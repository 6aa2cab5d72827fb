#pragma once

#include "api/interceptor.hpp"

namespace rein {

/// Adds tools, guards, slash commands or a provider wrapper to a session. The extension host, the
/// MCP client and rooms are plug-ins, and each overrides only what it needs. A plug-in may serve
/// one session after another, and subagents share their parent's. Thread-safe.
class Plugin {
 public:
  virtual ~Plugin() = default;

  /// The root session calls `join` before its first event, `start` after that event, and `leave`
  /// after its last one. `access` must not be used once `leave` has returned.
  virtual void join(const SessionAccess& /*access*/) {}
  virtual void start() {}
  virtual void leave() {}

  /// An immutable snapshot. A plug-in returns the same object until something in it changes.
  struct Contributions {
    Tools tools;
    std::vector<std::shared_ptr<Interceptor>> guards;
    std::size_t reloads = 0;
  };

  /// Waits until the plug-in has started. After a stop, guards may be missing, so nothing may run.
  virtual std::shared_ptr<const Contributions> contributions(const std::stop_token& /*stop*/) {
    return none_;
  }

  /// Whether `contributions` would wait.
  [[nodiscard]] virtual bool starting() const { return false; }

  /// Returns the system prompt to use instead of `system`.
  virtual std::string system_prompt(std::string system, const ModelInfo& /*model*/,
                                    const std::string& /*agent_id*/,
                                    const std::stop_token& /*stop*/) {
    return system;
  }

  /// Wraps the provider in the plug-in's request transforms.
  virtual std::unique_ptr<Provider> wrap(std::unique_ptr<Provider> model) { return model; }

  /// Fails if the model must not be called.
  virtual Result<> allow_turn(std::size_t /*step*/, const std::string& /*agent_id*/,
                              const std::stop_token& /*stop*/) {
    return {};
  }

  /// Whether `shown` may change a reply, which must then not be streamed.
  [[nodiscard]] virtual bool edits_replies() const { return false; }

  /// Returns what the user sees of a reply.
  virtual std::string shown(std::string reply, const std::stop_token& /*stop*/) { return reply; }

  [[nodiscard]] virtual std::vector<CommandInfo> commands() const { return {}; }

  /// Starts one of `commands` without waiting for it. Unless that fails, the plug-in must call
  /// `SessionAccess::respond` once. It fails with the cause `missing` if the command is not its
  /// own.
  virtual Result<> invoke(const SlashLine& /*line*/, const command::Request& /*request*/) {
    return fail("there is no such command", {}, Cause::missing);
  }

  /// Passes a key to the open panel, and returns whether this plug-in has one.
  virtual bool press(const command::PanelKey& /*key*/) { return false; }

  /// Restarts the plug-in's processes. Returns a report, which is empty if it has none to restart.
  virtual Result<std::string> reload(const std::stop_token& /*stop*/) { return ""; }

 private:
  std::shared_ptr<const Contributions> none_ = std::make_shared<const Contributions>();
};

using Plugins = std::vector<std::shared_ptr<Plugin>>;

}  // namespace rein
