#include "agent/model_client.hpp"

#include <algorithm>
#include <random>

#include "base/random_id.hpp"

namespace rein::agent {
namespace {

using namespace std::chrono_literals;

constexpr int most_retries = 4;
constexpr Duration longest_wait = 10min;
constexpr std::size_t least_guessed_window = 8192;

/// Starts at half a second and doubles. Up to a quarter is taken off, so agents do not retry in
/// step.
Duration backoff(int retry) {
  const Duration full = 500ms * (1 << retry);
  return full - Duration(std::random_device()() % static_cast<unsigned>(full.count() / 4));
}

}  // namespace

ModelResult<Reply> ModelClient::ask(const ModelRequest& request, std::optional<std::size_t> step,
                                    const std::stop_token& stop) {
  for (int retry = 0;; ++retry) {
    auto reply = attempt(request, step, stop);
    if (reply) return reply;
    ModelError& failure = reply.error();
    if (failure.kind == ModelError::Kind::overflow) {
      // If the server names no window, assume that it is smaller than the refused request.
      const std::size_t refused =
          2 * estimate_tokens(History(request.history.begin(), request.history.end()));
      window_ = std::min(
          window_, failure.window > 0 ? failure.window : std::max(refused, least_guessed_window));
    }
    if (failure.kind != ModelError::Kind::transient || retry == most_retries) return reply;
    const Duration wait = failure.retry_after.value_or(backoff(retry));
    if (wait > longest_wait) {
      failure.error.hint = fmt::format("It asks for a wait of {}; use --continue after that.",
                                       format_duration(wait));
      return reply;
    }
    journal_.notice(Level::warn, fmt::format("{}. Retry {} of {} in {}.", failure.error.message,
                                             retry + 1, most_retries, format_duration(wait)));
    if (!sleep_for(wait, stop)) return std::unexpected(ModelError{.error = cancelled().error()});
  }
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
