#pragma once

#include <span>
#include <vector>

#include "agent/approval_broker.hpp"
#include "agent/guards.hpp"
#include "agent/journal.hpp"
#include "agent/turn_history.hpp"
#include "api/harness.hpp"

namespace rein::agent {

/// How one call ended.
struct CallOutcome {
  ToolCall call;  ///< After any rewrite.
  Effect effect;
  bool executed = false;
  ToolOutput output;
  Error refusal;  ///< For the user, if it was blocked.
};

/// The one road that every tool call takes: validate, judge (and after a rewrite validate and judge
/// again), ask, run, review, record. What was approved is what runs, and each call ends in exactly
/// one result. Called on the session's thread.
class Gate {
 public:
  struct Parts {
    Tools tools;
    Guards& guards;
    Workspace& workspace;
    const Secrets& secrets;
    Journal& journal;
    Broker& broker;
    TurnHistory* turns = nullptr;
    std::shared_ptr<Buffers> buffers;
  };

  explicit Gate(Parts parts) : parts_(std::move(parts)) {}

  /// `added` are the tools of extensions from now on. One of rein's own wins over those.
  std::vector<ToolSpec> offer(Audience audience, std::vector<std::shared_ptr<Tool>> added = {});

  /// It holds for the calls from now on.
  void guide_with(const Guidance& guidance) { guidance_ = guidance; }

  struct Passed {
    std::vector<CallOutcome> outcomes;
    Result<> health;  ///< A full disk, or a hook that said stop, after which the run must end.
  };

  /// Takes one reply's calls in order. Neighbours that only read or delegate run side by side.
  Passed pass(std::span<const ToolCall> calls, std::size_t output_limit,
              const std::stop_token& stop);

  /// For a call that the model did not make. It is announced like any other, and not recorded.
  std::shared_ptr<const ToolResult> call(ToolCall call, const std::stop_token& stop) {
    return call_within({}, std::move(call), stop);
  }

  /// The same for a harness. It fails if the run must end.
  Result<CallResult> call_for_harness(ToolCall call, const std::stop_token& stop);

  /// Around what may change files and is no call.
  Result<> before_change(const Effect& effect, const std::stop_token& stop) const {
    return parts_.turns != nullptr ? parts_.turns->before_change(effect, stop) : Result<>();
  }
  Result<> after_change(const Effect& effect) const {
    return parts_.turns != nullptr ? parts_.turns->after_change(effect) : Result<>();
  }

  /// Gives a result to each call that a crash left without one.
  Result<> close_unanswered();

  /// Ends the tools, and with them whatever they keep running.
  void shut() {
    parts_.tools.clear();
    added_.clear();
  }

 private:
  /// A call on its way. It may run once it is `approved`; until then `output` says why not.
  struct PendingCall : CallOutcome {
    Tool* tool = nullptr;
    json::Value arguments;
    std::string context;               ///< From the guards, for the model.
    std::vector<std::string> callers;  ///< The tools from within which it was made.
    std::size_t output_limit = 0;
    bool under_way = false;  ///< Its tool runs already, and has it judged again.
    bool approved = false;
    bool external = false;
    Result<> health;
    std::shared_ptr<const ToolResult> result;  ///< Set by `take_through`.
  };

  [[nodiscard]] Tool* find(std::string_view name) const;
  PendingCall prepare(const ToolCall& call);
  std::shared_ptr<const ToolResult> call_within(std::vector<std::string> callers, ToolCall call,
                                                const std::stop_token& stop);
  PendingCall take_through(std::vector<std::string> callers, ToolCall call,
                           const std::stop_token& stop);
  Result<> examine(PendingCall& pending);
  void admit(PendingCall& pending, const std::stop_token& stop);
  [[nodiscard]] ToolContext context_for(PendingCall& pending, const std::stop_token& stop);
  std::optional<ToolOutput> judge_again(PendingCall& pending, const json::Object& arguments,
                                        const std::stop_token& stop);
  void execute(PendingCall& pending, const std::stop_token& stop);
  void run_together(std::span<PendingCall> batch, const std::stop_token& stop);
  static void take_refusal(PendingCall& pending, const Result<>& recorded);
  void review(PendingCall& pending, const std::stop_token& stop);
  void note_version(const PendingCall& pending);
  MessagePtr result_of(PendingCall& pending) const;
  void announce(PendingCall& pending, const MessagePtr& result);
  [[nodiscard]] Proposal proposal(const PendingCall& pending) const;

  [[nodiscard]] std::optional<SeenFile> version_known(const std::string& path) const;
  void warn_of_hidden(const std::string& name);

  Parts parts_;
  std::vector<std::shared_ptr<Tool>> added_;
  std::vector<std::string> offered_;
  std::vector<std::string> contested_;  ///< Names that two tools have, once that has been said.
  Guidance guidance_ = Guidance::none();
  /// Files that this reply reads, as they were known before: its writes were composed without the
  /// reads.
  FileVersions read_unseen_;
};

}  // namespace rein::agent
