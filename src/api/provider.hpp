#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stop_token>

#include "api/message.hpp"
#include "api/session_store.hpp"
#include "api/user_prompter.hpp"
#include "base/time.hpp"

namespace rein {

struct ToolSpec {
  std::string name;
  std::string description;
  json::Value parameters;  ///< A JSON Schema.
  bool foreign = false;  ///< The spec comes from another program, so plain JSON Schema rules apply.

  /// Leaves these parameters out of the schema.
  void remove(std::initializer_list<std::string_view> names) {
    for (const std::string_view one : names)
      parameters.at("properties").get_object().stable_erase(one);
  }
};

/// All that a request holds besides the history.
struct Preamble {
  std::string system;
  std::vector<ToolSpec> tools;
  json::Value answer_schema;   ///< If set, the server is asked to hold the reply to it.
  std::size_t max_output = 0;  ///< Tokens; 0 leaves it to the provider.
  std::string cache_key;
  bool keep_loaded = false;  ///< Keep the model loaded, since the next request may come late.
  /// Require a valid call or a final answer, as far as the server can enforce that.
  bool must_act = false;
  bool no_thinking = false;
  bool for_compaction = false;
  std::optional<double> temperature;  ///< Overrides the settings of a model that is not hosted.
  std::string stop;                   ///< If set, the reply ends before this text.
  std::string reply_start;            ///< A prefill for the reply, if the server supports that.

  /// Many servers take a schema or tools, not both. See `ModelInfo::schema_and_tools`.
  [[nodiscard]] bool sends_tools() const {
    return !tools.empty() && (answer_schema.is_null() || must_act);
  }
};

struct ModelRequest {
  /// Pass the same object from step to step, and only new messages are encoded.
  std::shared_ptr<const Preamble> preamble;
  std::span<const MessagePtr> history;
};

enum class Thinking { off, minimal, low, medium, high, xhigh, max };
Names names(Thinking);

enum class StopReason { end_turn, tool_use, length, error, aborted };
Names names(StopReason);

struct Reply {
  AssistantMessage message;
  StopReason stop = StopReason::end_turn;
  /// The reply ended inside a call's arguments, so all its calls were dropped.
  bool call_cut = false;
  Duration first_token{};
  std::string malformed;     ///< What is wrong with a call that could not be read.
  bool overthought = false;  ///< The reply was stopped at the thinking budget.
  std::string refusal;       ///< Why the provider refused to finish the reply, if it said so.
};

struct ModelError {
  enum class Kind {
    fatal,
    rejected,   ///< The server will not take this request, but may take another.
    transient,  ///< The same request may work later.
    overflow,   ///< The request is larger than the window.
  };
  Kind kind = Kind::fatal;
  Error error;
  std::optional<Duration> retry_after;
  std::size_t window = 0;  ///< If the server named it.

  /// Which limit an overflow passed.
  enum class Limit { window, tokens_a_minute, bytes };
  Limit limit = Limit::window;

  bool adjusted = false;  ///< The provider has changed how it asks, so a retry need not wait.
  bool busy = false;      ///< A rate limit or an overload, which may last for minutes.
  bool down = false;      ///< The model does not serve at present, but another may.
  bool suspect = false;   ///< Something in the history or the tools may be the cause.
};

template <class T>
using ModelResult = std::expected<T, ModelError>;

enum class DeltaKind { text, reasoning };
using DeltaSink = std::function<void(DeltaKind, std::string_view)>;

struct ModelInfo {
  ModelChoice choice;
  std::size_t window = 0;
  bool tools = true;
  bool shows_calls = true;  ///< The chat template can render tools and tool calls.
  /// A request may hold both, and the schema then takes precedence.
  bool schema_and_tools = false;
  bool vision = true;  ///< Assumed until the server says otherwise.
  bool loaded = true;  ///< Assumed until the server says otherwise.
  bool on_this_machine = false;
  bool nearby = false;   ///< On this machine or on the local network.
  bool hosted = false;   ///< The model belongs to a hosted service, whatever address serves it.
  bool prefill = false;  ///< The server continues an assistant message that ends a request.
  std::uint64_t parameters = 0;       ///< 0 unless the server reports it.
  std::vector<std::string> fallback;  ///< The profiles to move to when this model is down.
  Duration retry_timeout = std::chrono::minutes(10);  ///< How long to wait while it is busy.

  [[nodiscard]] std::string id() const { return choice.provider + "/" + choice.model; }
};

/// One model on one server. Called on the session's thread.
class Provider {
 public:
  virtual ~Provider() = default;

  [[nodiscard]] virtual const ModelInfo& info() const = 0;

  /// Returns an independent client of the same model, for use on another thread.
  [[nodiscard]] virtual std::unique_ptr<Provider> clone() const = 0;

  /// Gets the model ready for a request with this preamble, where that is free. Best effort.
  virtual void warm(const std::shared_ptr<const Preamble>& /*preamble*/,
                    const std::stop_token& /*stop*/) {}

  /// One attempt; retrying is the caller's choice. A failed reply yields no call.
  virtual ModelResult<Reply> generate(const ModelRequest& request, const DeltaSink& sink,
                                      const std::stop_token& stop) = 0;
};

/// Finds, and if needed downloads and starts, the session's model. A non-empty `name` selects that
/// profile or model instead of the one in the settings.
using Connect = std::function<Result<std::unique_ptr<Provider>>(
    const std::string& name, UserPrompter&, const std::stop_token&)>;

}  // namespace rein
