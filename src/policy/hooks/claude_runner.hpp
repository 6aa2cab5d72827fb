#pragma once

#include <list>
#include <mutex>
#include <set>
#include <thread>

#include "policy/hooks/claude_format.hpp"
#include "policy/hooks/hooks.hpp"
#include "policy/rule_set.hpp"

namespace rein::hooks::claude {

/// Runs an event's hooks as Claude Code does: in parallel, and each distinct hook once.
/// Thread-safe.
class ClaudeHookRunner {
 public:
  ClaudeHookRunner(std::vector<config::ClaudeHook> hooks, ClaudeOptions options,
                   Workspace& workspace);

  void join(const SessionAccess& access) { session_ = access; }
  [[nodiscard]] const SessionAccess& session() const { return session_; }
  [[nodiscard]] bool has(std::string_view event, std::span<const std::string> matched) const;
  [[nodiscard]] bool has(std::string_view event) const;
  [[nodiscard]] const ClaudeOptions& options() const { return options_; }

  struct Firing {
    std::string_view event;
    json::Object fields;
    /// The names to test the hooks' matchers against, if the event has any.
    std::vector<std::string> matched;
    const Proposal* proposal = nullptr;
  };

  /// Runs the hooks. Messages for the user are announced as events instead of being returned.
  ClaudeReply fire(Firing firing, const std::stop_token& stop);

  /// Keeps context for the model until `context_with` is next called.
  void hold(std::vector<std::string> context);

  /// Returns the held context followed by `more`, as one text, and clears it.
  std::string context_with(std::vector<std::string> more);

 private:
  struct ConfiguredHook {
    config::ClaudeHook hook;
    std::optional<policy::Restrictions> condition;
  };

  std::vector<const config::ClaudeHook*> choose(const Firing& firing);
  ClaudeReply run(const config::ClaudeHook& hook, const std::string& input,
                  const std::stop_token& stop);

  std::vector<ConfiguredHook> entries_;
  ClaudeOptions options_;
  Workspace& workspace_;
  SessionAccess session_;
  std::mutex mutex_;
  std::vector<std::string> held_;
  std::set<const config::ClaudeHook*> have_run_;

  struct Background {
    std::atomic<bool> done = false;
    std::jthread thread;
  };
  std::list<Background> background_;
};

}  // namespace rein::hooks::claude
