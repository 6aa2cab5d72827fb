#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "api/mode.hpp"
#include "api/session_port.hpp"
#include "api/tool.hpp"

namespace rein {

/// Identifies the subagent in which something happens. All fields are empty in the root session.
struct SubagentInfo {
  std::string id;
  std::string name;  ///< The name of its agent file.
  std::string root;  ///< The base of its relative paths.
};

/// A validated tool call, as it is presented to the guards.
struct Proposal {
  const ToolCall& call;
  const json::Value& arguments;  ///< After any rewrite.
  const Effect& effect;
  Mode mode;
  const std::string& prompt;
  SubagentInfo agent;
};

struct Verdict {
  /// Ordered by strictness; the strictest of all verdicts wins.
  enum class Action {
    pass,     ///< No objection.
    confirm,  ///< The mode requires a confirmation.
    allow,    ///< Overrides `confirm`, but not `ask`.
    ask,
    deny,
    stop,  ///< Denies, and ends the run.
  };
  Action action = Action::pass;
  std::string reason;
  std::string remedy;              ///< How to let such a call through when nobody can be asked.
  std::string_view by = "a rule";  ///< Completes "denied by".
  bool remembered = false;         ///< Allowed by an earlier "always" answer.
  bool external = false;  ///< The call acts outside the project, so it cannot be discarded.

  /// Replaces the arguments, after which the other interceptors judge again.
  std::optional<json::Object> arguments;

  std::string context;             ///< For the model, with the call's result.
  std::vector<std::string> offer;  ///< The rules that answering "always" would save.

  /// If the call is approved, this gives its result, and the tool does not run. The first one wins.
  std::function<Result<ToolOutput>(const ToolContext&)> answer;
};

/// An interceptor's response to a prompt, a tool result or an answer.
struct Reaction {
  /// Ordered by strictness; the strictest wins.
  enum class Action { go_on, retry, stop };
  Action action = Action::go_on;
  std::string reason;
  std::string context;  ///< For the model.
  std::size_t most_retries = 3;
};

/// The end of the model's work on a prompt.
struct Ending {
  const std::string& prompt;
  const event::RunEnd& end;
  std::size_t retries;  ///< How often interceptors have already rejected the answer.
  SubagentInfo agent;
};

/// What an interceptor or a plug-in may read from its session and do in it. Thread-safe.
struct SessionAccess {
  SessionInfo info;
  bool resumed = false;
  std::function<Mode()> mode;
  std::function<bool()> planning;
  std::function<void(Event)> announce;
  std::function<std::shared_ptr<EventQueue>()> observe;

  /// Registers a listener that is called synchronously for each event. The listener must not block
  /// or call the session.
  std::function<void(std::function<void(const Numbered&)>)> listen;
  /// Ends a request that a plug-in has accepted, and starts the result's `next` prompt.
  std::function<void(const command::Request&, Result<CommandResult>)> respond;
  /// Tells the session that a plug-in's slash commands may have changed.
  std::function<void()> commands_changed;
  SessionPort* port = nullptr;
  Workspace* workspace = nullptr;
};

/// A guard that sees every prompt and tool call. Rules, all kinds of hooks and the secret filter
/// implement this interface. Subagents share their parent's interceptors, so calls come from
/// several threads, but one at a time unless a function says otherwise.
class Interceptor {
 public:
  virtual ~Interceptor() = default;

  /// Called before the session's first event.
  virtual void join(const SessionAccess& /*access*/) {}

  /// Called if the session goes on without this interceptor, which is then destroyed.
  virtual void leave() {}

  /// If this returns `stop`, the model never sees the prompt.
  virtual Reaction on_prompt(const std::string& /*prompt*/, const std::stop_token& /*stop*/) {
    return {};
  }

  /// Called when the conversation is cleared.
  virtual void on_clear() {}

  /// The same as `on_prompt`, for a subagent's prompt.
  virtual Reaction on_delegation(const std::string& prompt, const SubagentInfo& /*agent*/,
                                 const std::stop_token& stop) {
    return on_prompt(prompt, stop);
  }

  virtual Verdict judge(const Proposal& /*proposal*/, const std::stop_token& /*stop*/) {
    return {};
  }

  /// Called before the user is asked, or before the call is blocked because nobody can be asked.
  virtual Verdict on_question(const Proposal& /*proposal*/, const std::stop_token& /*stop*/) {
    return {};
  }

  /// Called when the user has answered "always" to these offered rules.
  virtual Result<> remember(const std::vector<std::string>& /*rules*/) { return {}; }

  /// Whether a search or a listing must leave out a resolved path. Called from any thread.
  [[nodiscard]] virtual bool hides(const std::string& /*path*/) const { return false; }

  /// Whether `review` may censor this tool's output, which must then not be streamed. Thread-safe.
  [[nodiscard]] virtual bool filters(std::string_view /*tool*/) const { return false; }

  /// Sees, and may change, the output of a call that ran, before anyone else does.
  virtual Reaction review(const Proposal& /*proposal*/, ToolOutput& /*output*/,
                          const std::stop_token& /*stop*/) {
    return {};
  }

  virtual Reaction on_answer(const Ending& /*ending*/, const std::stop_token& /*stop*/) {
    return {};
  }

  virtual Reaction before_compaction(bool /*requested*/, const std::stop_token& /*stop*/) {
    return {};
  }
  virtual void after_compaction(bool /*requested*/, const std::string& /*summary*/,
                                const std::stop_token& /*stop*/) {}
};

using Interceptors = std::vector<std::unique_ptr<Interceptor>>;

}  // namespace rein
