#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <shared_mutex>

#include "agent/attempt_memory.hpp"
#include "agent/redactor.hpp"
#include "api/plugin.hpp"

namespace rein::agent {

/// Runs a session's interceptors and combines their verdicts; the strictest wins. Prompts, output
/// and errors are redacted before an interceptor sees them. Called on the session's thread.
class Guards {
 public:
  /// A subagent runs its parent's guards and then its own, and uses the stricter of the two modes.
  Guards(Interceptors own, Mode mode, Mode loosest, Plugin& plugins, const Redactor& redactor,
         Guards* parent = nullptr, SubagentInfo agent = {});

  [[nodiscard]] const SubagentInfo& agent() const { return agent_; }

  /// The mode accessors are thread-safe. A new mode applies from the next call on.
  [[nodiscard]] Mode mode() const;
  Result<> set_mode(Mode mode);

  /// Thread-safe. In plan mode, every call that may change something is denied, whatever allows it.
  [[nodiscard]] bool planning() const;
  void set_planning(bool on) { planning_ = on; }

  /// The prompt of the current run.
  [[nodiscard]] const std::string& prompt() const { return prompt_; }
  void set_prompt(std::string prompt) { prompt_ = std::move(prompt); }

  /// Shared with the subagents. Thread-safe.
  AttemptMemory& attempts() { return parent_ != nullptr ? parent_->attempts() : attempts_; }

  void join(const SessionAccess& access);

  /// Gives the root session other interceptors. No subagent may be running.
  void replace(Interceptors own, const SessionAccess& access);

  Reaction on_prompt(const std::string& prompt, const std::stop_token& stop);
  void on_clear();

  /// `rewrite` validates new arguments, and makes `proposal` refer to them.
  using Rewrite = std::function<Result<>(const json::Object&)>;
  Result<Verdict> judge(const Proposal& proposal, const Rewrite& rewrite,
                        const std::stop_token& stop);

  Result<> remember(const std::vector<std::string>& rules);
  [[nodiscard]] bool hides(const std::string& path) const;
  [[nodiscard]] bool filters(std::string_view tool) const;
  Reaction review(const Proposal& proposal, ToolOutput& output, const std::stop_token& stop);
  Reaction on_answer(const event::RunEnd& end, std::size_t retries, const std::stop_token& stop);
  Reaction before_compaction(bool requested, const std::stop_token& stop);
  void after_compaction(bool requested, const std::string& summary, const std::stop_token& stop);

 private:
  using Judges = std::vector<Interceptor*>;

  Result<Verdict> judge_all(const Judges& judges, const Proposal& proposal, const Rewrite& rewrite,
                            const std::stop_token& stop);

  mutable std::shared_mutex replacing_;  ///< For the functions that any thread may call.
  Interceptors own_;
  Judges all_;
  Plugin& plugins_;
  const Redactor& redactor_;
  Guards* parent_;
  SubagentInfo agent_;
  std::shared_ptr<std::mutex> turn_;  ///< Held while any agent runs the interceptors.
  std::atomic<Mode> mode_;
  std::atomic<bool> planning_ = false;
  Mode loosest_;
  std::string prompt_;
  AttemptMemory attempts_;
};

inline std::unexpected<Error> stopped_by_hook(std::string_view reason) {
  return fail(fmt::format("stopped by a hook: {}", reason), {}, Cause::blocked);
}

/// Adds `more` as a paragraph of `text`.
void add_paragraph(std::string& text, std::string_view more);

}  // namespace rein::agent
