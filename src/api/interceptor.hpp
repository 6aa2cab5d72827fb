#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "api/mode.hpp"
#include "api/session_port.hpp"
#include "api/tool.hpp"

namespace rein {

/// The sub-agent in which something happens. All is empty if it is in none.
struct SubagentInfo {
  std::string id;
  std::string name;  ///< Of its agent file.
  std::string root;  ///< Where its relative paths start.
};

/// A valid call.
struct Proposal {
  const ToolCall& call;
  const json::Value& arguments;  ///< After any rewrite.
  const Effect& effect;
  Mode mode;
  const std::string& prompt;
  SubagentInfo agent;
};

struct Verdict {
  /// In rising order; the highest of all verdicts counts.
  enum class Action {
    pass,     ///< No objection.
    confirm,  ///< The mode's own question.
    allow,    ///< Skips that question, and no other.
    ask,
    deny,
    stop,  ///< Denies, and ends the run.
  };
  Action action = Action::pass;
  std::string reason;
  std::string remedy;              ///< How to let such a call through when nobody can be asked.
  std::string_view by = "a rule";  ///< Completes "denied by".
  bool remembered = false;         ///< It allows what a person allowed for always.
  bool external = false;  ///< The call acts beyond the project, where nothing can discard it.

  /// Replaces the arguments, after which the other interceptors judge again.
  std::optional<json::Object> arguments;

  std::string context;             ///< For the model, with the call's result.
  std::vector<std::string> offer;  ///< The rules that answering "always" would save.
};

/// What an interceptor makes of a prompt, a result or an answer.
struct Reaction {
  /// In rising order; the highest counts.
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
  std::size_t retries;  ///< How often interceptors have sent the model back already.
  SubagentInfo agent;
};

/// What an interceptor may know of its session, and do there. Safe to use from any thread.
struct SessionAccess {
  SessionInfo info;
  bool resumed = false;
  std::function<Mode()> mode;
  std::function<bool()> planning;
  std::function<void(Event)> announce;
  std::function<std::shared_ptr<EventQueue>()> observe;

  /// The function is called for each event, before the session goes on. It must not wait, or call
  /// the session.
  std::function<void(std::function<void(const Numbered&)>)> listen;
  /// Ends a request that a plug-in has accepted, and starts the result's `next` prompt.
  std::function<void(const command::Request&, Result<CommandResult>)> respond;
  /// Tells the session that a plug-in's slash commands may have changed.
  std::function<void()> commands_changed;
  SessionPort* port = nullptr;
  Workspace* workspace = nullptr;
};

/// A guard on the road that every call takes. Rules, hooks of every kind and the secret filter are
/// all adapters to this. Sub-agents share their parent's, so the calls come from several threads,
/// but one at a time unless a function says otherwise.
class Interceptor {
 public:
  virtual ~Interceptor() = default;

  /// Before the session's first event.
  virtual void join(const SessionAccess& /*access*/) {}

  /// After `stop`, the model never sees the prompt.
  virtual Reaction on_prompt(const std::string& /*prompt*/, const std::stop_token& /*stop*/) {
    return {};
  }

  /// The conversation starts afresh.
  virtual void on_clear() {}

  /// The same as `on_prompt`, for a sub-agent's prompt.
  virtual Reaction on_delegation(const std::string& prompt, const SubagentInfo& /*agent*/,
                                 const std::stop_token& stop) {
    return on_prompt(prompt, stop);
  }

  virtual Verdict judge(const Proposal& /*proposal*/, const std::stop_token& /*stop*/) {
    return {};
  }

  /// A person is about to be asked, or the call blocked for want of one.
  virtual Verdict on_question(const Proposal& /*proposal*/, const std::stop_token& /*stop*/) {
    return {};
  }

  /// The person answered "always" to these offers.
  virtual Result<> remember(const std::vector<std::string>& /*rules*/) { return {}; }

  /// Whether a search or a listing must leave out a resolved path. Called from any thread.
  [[nodiscard]] virtual bool hides(const std::string& /*path*/) const { return false; }

  /// Whether `review` may censor this tool's output, which must then not be shown live. For any
  /// thread.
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
