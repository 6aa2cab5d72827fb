#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "agent/attempt_memory.hpp"
#include "api/plugin.hpp"

namespace rein::agent {

/// A session's interceptors, speaking with one voice: the strictest. Called on the session's
/// thread.
class Guards {
 public:
  /// A sub-agent's are its parent's and then its own, and its mode is the stricter of the two.
  Guards(Interceptors own, Mode mode, Mode loosest, Plugin& plugins, Guards* parent = nullptr,
         SubagentInfo agent = {});

  [[nodiscard]] const SubagentInfo& agent() const { return agent_; }

  /// These two are for any thread. A new mode holds from the next call on.
  [[nodiscard]] Mode mode() const;
  Result<> set_mode(Mode mode);

  /// So are these. While planning, no call that may change anything passes, whatever else allows
  /// it.
  [[nodiscard]] bool planning() const;
  void set_planning(bool on) { planning_ = on; }

  /// The prompt that the run under way answers.
  [[nodiscard]] const std::string& prompt() const { return prompt_; }
  void set_prompt(std::string prompt) { prompt_ = std::move(prompt); }

  /// Shared with the sub-agents. For any thread.
  AttemptMemory& attempts() { return parent_ != nullptr ? parent_->attempts() : attempts_; }

  void join(const SessionAccess& access);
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
  using Panel = std::vector<Interceptor*>;

  Result<Verdict> judge_all(const Panel& judges, const Proposal& proposal, const Rewrite& rewrite,
                            const std::stop_token& stop);

  Interceptors own_;
  Panel all_;
  Plugin& plugins_;
  Guards* parent_;
  SubagentInfo agent_;
  std::shared_ptr<std::mutex> turn_;  ///< Held by whichever agent is asking them.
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
