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

struct GateParts {
  Tools tools;
  Guards& guards;
  Workspace& workspace;
  const Secrets& secrets;
  Journal& journal;
  Broker& broker;
  TurnHistory* turns = nullptr;
  std::shared_ptr<Buffers> buffers;
  std::function<bool(std::string_view name)> has_tool;  ///< If empty, no tool is left out.
};

/// Runs every tool call through the same steps: validate, judge (both again after a rewrite), ask,
/// run, review, record. What was approved is what runs, and each call ends in exactly one result.
/// Called on the session's thread.
class Gate {
 public:
  explicit Gate(GateParts parts) : parts_(std::move(parts)) {}

  /// Returns the tools as `harness` offers them, and takes its options for all later calls. `added`
  /// replaces the plug-ins' tools; built-in tools win a name clash.
  std::vector<ToolSpec> offer(const Harness& harness, Audience audience, Tools added = {});

  /// Takes effect at the next `offer`. The shell's tools stay as they are, with their jobs.
  void replace_tools(Tools tools);

  struct Passed {
    std::vector<CallOutcome> outcomes;
    Result<> health;  ///< An error, such as a full disk or a hook's stop, that must end the run.
  };

  /// Runs one reply's calls in order. Adjacent calls that only read or delegate run in parallel.
  Passed pass(std::span<const ToolCall> calls, std::size_t output_limit,
              const std::stop_token& stop);

  /// Runs a call that the model did not make. It is announced like any other, but not recorded.
  std::shared_ptr<const ToolResult> call(ToolCall call, const std::stop_token& stop) {
    return call_within({}, std::move(call), stop);
  }

  /// Like `call`, for a harness. Fails if the run must end.
  Result<CallResult> call_for_harness(ToolCall call, const std::stop_token& stop);

  /// Call these around work that may change files and is not a tool call.
  Result<> before_change(const Effect& effect, const std::stop_token& stop) const {
    return parts_.turns != nullptr ? parts_.turns->before_change(effect, stop) : Result<>();
  }
  Result<> after_change(const Effect& effect) const {
    return parts_.turns != nullptr ? parts_.turns->after_change(effect) : Result<>();
  }

  /// Gives a result to each call that a crash left without one.
  Result<> close_unanswered();

  /// Makes the tools forget what the model's calls have left, such as the working folder.
  void reset_tools() {
    for (const auto& tool : parts_.tools) tool->reset_state();
    was_reset_ = true;
  }

  /// After a reset or a resume, returns a note for a model whose history shows such a state.
  std::string take_reset_note();

  /// Destroys the tools, which ends whatever they keep running.
  void shut() {
    parts_.tools.clear();
    added_.clear();
  }

 private:
  /// A call in progress. It may run once it is `approved`; until then `output` says why not.
  struct PendingCall : CallOutcome {
    Tool* tool = nullptr;
    json::Value arguments;
    std::string context;               ///< From the guards, for the model.
    std::vector<std::string> callers;  ///< The tools that made this nested call.
    std::size_t output_limit = 0;
    bool under_way = false;  ///< The tool is already running, and has asked to be judged again.
    bool approved = false;
    bool external = false;
    decltype(Verdict::answer) answer;  ///< Set if an interceptor answers instead of the tool.
    Result<> health;
    std::shared_ptr<const ToolResult> result;  ///< Set by `take_through`.
    std::unique_ptr<ChangeWatch> watch;  ///< For a call that cannot say itself what it changes.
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
  MessagePtr result_of(PendingCall& pending, const std::stop_token& stop) const;
  void announce(PendingCall& pending, const MessagePtr& result);
  [[nodiscard]] Proposal proposal(const PendingCall& pending) const;

  [[nodiscard]] std::optional<SeenFile> version_known(const std::string& path) const;
  void warn_of_hidden(const std::string& name);

  GateParts parts_;
  bool was_reset_ = true;
  Tools added_;
  std::vector<ToolSpec> offered_;
  std::vector<std::string> contested_;  ///< Duplicate tool names that have been warned about.
  ToolOptions options_;
  /// The previously known versions of the files that this reply reads. The model composed the
  /// reply's writes without seeing those reads.
  FileVersions read_unseen_;
};

}  // namespace rein::agent
