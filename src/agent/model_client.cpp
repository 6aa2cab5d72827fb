#include "agent/model_client.hpp"

#include <algorithm>

#include "agent/retry_policy.hpp"
#include "base/random_id.hpp"

namespace rein::agent {

ModelResult<Reply> ModelClient::ask(const ModelRequest& request, std::optional<std::size_t> step,
                                    const std::stop_token& stop) {
  auto reply = with_retries(request, step, false, stop);
  if (reply && step && !request.history.empty()) last_taken_ = request.history.back();
  return reply;
}

ModelResult<Reply> ModelClient::with_retries(const ModelRequest& request,
                                             std::optional<std::size_t> step, bool searching,
                                             const std::stop_token& stop) {
  const bool whole = filter_.omitted().empty();
  const History history = whole ? History() : filter_.apply(request.history);
  const ModelRequest sent =
      whole ? request : ModelRequest{filter_.apply(request.preamble), history};
  const Duration patience = patient_ ? info().retry_timeout : Duration::zero();
  const auto start = Clock::now();
  for (std::size_t retries = 0;;) {
    auto reply = attempt(sent, step, stop);
    if (reply) return reply;
    ModelError& failure = reply.error();
    if (failure.kind == ModelError::Kind::overflow && !searching)
      shrink_window(failure, sent.history);
    if (failure.adjusted) {
      journal_.notice(Level::warn, failure.error.message);
      continue;
    }
    if (failure.kind != ModelError::Kind::transient || (searching && failure.suspect)) return reply;
    const auto wait = retry_wait(failure, retries, patience - since(start));
    if (!wait) {
      failure.down = true;
      if (failure.retry_after > std::max<Duration>(patience, std::chrono::seconds(10)))
        failure.error.hint = fmt::format(
            "It asks for a wait of {}; use --continue after that, or raise "
            "`retryTimeout`.",
            format_duration(*failure.retry_after));
      return reply;
    }
    ++retries;
    const std::string bound = failure.busy && patient_ ? "" : fmt::format(" of {}", quick_retries);
    journal_.notice(Level::warn, fmt::format("{}. Retry {}{} in {}.", failure.error.message,
                                             retries, bound, format_duration(*wait)));
    const auto until = unix_milliseconds(std::chrono::system_clock::now() + *wait);
    journal_.announce(event::Retry{retries, *wait, static_cast<std::size_t>(until)});
    if (!sleep_for(*wait, stop)) return std::unexpected(ModelError{.error = cancelled().error()});
  }
}

void ModelClient::shrink_window(const ModelError& overflow, std::span<const MessagePtr> history) {
  constexpr std::size_t least_guessed_window = 8192;
  if (overflow.limit == ModelError::Limit::bytes) return;
  if (overflow.limit == ModelError::Limit::tokens_a_minute && overflow.window < window_)
    journal_.notice(Level::warn, fmt::format("the account allows {} tokens a minute, so that is "
                                             "the window from now on",
                                             overflow.window));
  // If the server names no window, assume that it is smaller than the refused request.
  const std::size_t refused = 2 * estimate_tokens(History(history.begin(), history.end()));
  window_ = std::min(
      window_, overflow.window > 0 ? overflow.window : std::max(refused, least_guessed_window));
}

ModelResult<Reply> ModelClient::ask_aside(std::shared_ptr<const Preamble> preamble, History history,
                                          std::optional<std::size_t> step,
                                          const std::stop_token& stop) {
  const Redactor& redactor = journal_.redactor();
  for (MessagePtr& message : history) message = redactor.clean(message);
  return ask({redactor.clean(std::move(preamble)), history}, step, stop);
}

ModelResult<Reply> ModelClient::attempt(const ModelRequest& request,
                                        std::optional<std::size_t> step,
                                        const std::stop_token& stop) {
  StreamCleaner text = journal_.redactor().reply_cleaner();
  StreamCleaner reasoning = journal_.redactor().reply_cleaner();
  const auto announce = [&](DeltaKind kind, std::string piece) {
    if (!step || piece.empty() || (held_back_ && kind == DeltaKind::text)) return;
    journal_.announce(kind == DeltaKind::text ? Event(event::TextDelta{std::move(piece)})
                                              : Event(event::ReasoningDelta{std::move(piece)}));
  };
  const auto sink = [&](DeltaKind kind, std::string_view piece) {
    if (kind == DeltaKind::text) announce(DeltaKind::reasoning, reasoning.finish());
    announce(kind, (kind == DeltaKind::text ? text : reasoning).feed(piece));
  };
  if (step) journal_.announce(event::TurnStart{*step});
  const Result<> allowed = step ? plugins_.allow_turn(*step, agent_id_, stop) : Result<>();
  held_back_ = agent_id_.empty() && plugins_.edits_replies();
  auto reply = allowed ? provider_->generate(request, sink, stop)
                       : std::unexpected(ModelError{.error = allowed.error()});
  announce(DeltaKind::reasoning, reasoning.finish());
  announce(DeltaKind::text, text.finish());
  if (reply) {
    accept(*reply);
    return reply;
  }
  const Error& error = reply.error().error;
  if (step)
    journal_.announce(error.cause == Cause::cancelled
                          ? event::TurnEnd{StopReason::aborted}
                          : event::TurnEnd{StopReason::error, error.message});
  return reply;
}

std::string ModelClient::reveal(const std::string& text, const std::stop_token& stop) {
  if (!held_back_ || text.empty()) return text;
  std::string shown = plugins_.shown(text, stop);
  if (!shown.empty()) journal_.announce(event::TextDelta{shown});
  return shown;
}

void ModelClient::accept(Reply& reply) {
  AssistantMessage& message = reply.message;
  journal_.redactor().hide_keys(message);
  std::set<std::string> ids;
  for (ToolCall& call : message.calls) {
    // A malformed name in the history would make the server refuse every later request.
    call.name = call.name.empty() ? "unnamed" : call.name.substr(0, 64);
    std::ranges::replace_if(
        call.name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
    // Nine letters and digits is the one form that every server takes.
    if (call.id.empty() || journal_.conversation().may_have_used(call.id) || ids.contains(call.id))
      call.id = random_id(9);
    ids.insert(call.id);
  }
  if (message.usage.input + 8 >= window_)
    journal_.notice(
        Level::warn,
        fmt::format(
            "the request filled the window of {} tokens, so the server may have dropped part of it",
            window_));
  cold_ = false;
  usage_.add(message.usage);
  cost_unknown_ = cost_unknown_ || !message.usage.cost;
  journal_.announce(event::UsageReport{info().choice.model, message.usage, reply.first_token});
}

}  // namespace rein::agent
