#pragma once

#include <list>
#include <mutex>
#include <set>
#include <thread>

#include "policy/hooks/claude_format.hpp"
#include "policy/hooks/interceptors.hpp"
#include "policy/rule_set.hpp"

namespace rein::hooks::claude {

/// Runs the hooks of an event as Claude Code does: side by side, and each distinct one once.
/// Safe to use from any thread.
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
    std::vector<std::string> matched;  ///< The names that matchers are held against, if it has any.
    const Proposal* proposal = nullptr;
  };

  /// What is meant for the user is announced, and not returned.
  ClaudeReply fire(Firing firing, const std::stop_token& stop);

  /// Keeps context for the model until `context_with` is next called.
  void hold(std::vector<std::string> context);

  /// The held context and `more`, as one text.
  std::string context_with(std::vector<std::string> more);

 private:
  struct Entry {
    config::ClaudeHook hook;
    std::optional<policy::Restrictions> condition;
  };

  std::vector<const config::ClaudeHook*> choose(const Firing& firing);
  ClaudeReply run(const config::ClaudeHook& hook, const std::string& input,
                  const std::stop_token& stop);

  std::vector<Entry> entries_;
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
