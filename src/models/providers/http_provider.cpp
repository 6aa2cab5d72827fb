#include "models/providers/http_provider.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "models/providers/error_recovery.hpp"
#include "models/providers/hosted_models.hpp"
#include "models/providers/parameter_names.hpp"
#include "models/providers/reply_reader.hpp"
#include "models/providers/request_body.hpp"
#include "models/providers/server_errors.hpp"
#include "models/providers/server_probe.hpp"
#include "models/providers/service_request.hpp"

namespace rein::providers {
namespace {

using namespace std::chrono_literals;

// There is no deadline for a whole reply: a laptop may read a long prompt for minutes.
constexpr Duration default_first_token_timeout = 10min;
constexpr Duration default_watchdog_timeout = 5min;

/// Receives one response, and enforces the first-token and watchdog timeouts.
class ReplyStream final : public net::Receiver {
 public:
  ReplyStream(const config::ModelSettings& settings, std::unique_ptr<Decoder> decoder,
              const DeltaSink& sink)
      : reader(std::move(decoder), sink),
        first_token_timeout_(settings.first_token_timeout.value_or(default_first_token_timeout)),
        watchdog_timeout_(settings.watchdog_timeout.value_or(default_watchdog_timeout)),
        deadline_(start_ + first_token_timeout_) {}

  bool on_body(const net::ResponseHead& head, std::string_view bytes) override {
    if (!head.ok()) {
      error_body += bytes;
      return error_body.size() < 64 * limits::kib;
    }
    const ReplyDraft& draft = reader.draft();
    const std::size_t before = draft.activity;
    const bool going = reader.feed(bytes);
    if (draft.activity != before) {
      if (before == 0) first_token = since(start_);
      deadline_ = after(watchdog_timeout_);
    }
    // The reply is complete. Wait briefly for its usage, and for the end of the body so that the
    // connection can be reused.
    if (complete()) deadline_ = std::min(deadline_, after(draft.closed ? 250ms : 5s));
    return going;
  }

  [[nodiscard]] Deadline deadline() const override { return deadline_; }
  [[nodiscard]] bool complete() const { return reader.draft().finished || reader.draft().closed; }

  [[nodiscard]] Error timeout() const {
    if (reader.draft().activity == 0)
      return {fmt::format("the model sent no first token within {}",
                          format_duration(first_token_timeout_)),
              "Check the server, or raise `firstTokenTimeout`.", Cause::timed_out};
    return {fmt::format("the model fell silent for {} inside its reply",
                        format_duration(watchdog_timeout_)),
            "Check the server, or raise `watchdogTimeout`.", Cause::timed_out};
  }

  ReplyReader reader;
  std::string error_body;
  std::optional<Duration> first_token;

 private:
  Clock::time_point start_ = Clock::now();
  Duration first_token_timeout_;
  Duration watchdog_timeout_;
  Deadline deadline_;
};

class HttpProvider final : public Provider {
 public:
  HttpProvider(Endpoint endpoint, net::HttpClient client)
      : endpoint_(std::move(endpoint)),
        client_(std::move(client)),
        dialect_(make_dialect(endpoint_)),
        request_{.url = endpoint_.base / dialect_->route()} {}

  [[nodiscard]] const ModelInfo& info() const override { return endpoint_.info; }

  [[nodiscard]] std::unique_ptr<Provider> clone() const override {
    return std::make_unique<HttpProvider>(endpoint_, net::HttpClient());
  }

  /// Requests one token, so that the server loads the model and caches the start of the prompt.
  /// Servers under a generic provider name are skipped, because they may be proxies for a paid one.
  void warm(const std::shared_ptr<const Preamble>& preamble, const std::stop_token& stop) override {
    if (!endpoint_.info.nearby || !endpoint_.preset->desktop) return;
    Preamble brief = *preamble;
    brief.max_output = 1;
    const History greeting{share(UserMessage{.text = "Hi."})};
    std::ignore = generate(
        {std::make_shared<const Preamble>(std::move(brief)), greeting},
        [](DeltaKind, std::string_view) {}, stop);
  }

  ModelResult<Reply> generate(const ModelRequest& request, const DeltaSink& sink,
                              const std::stop_token& stop) override {
    request_.json = body_.build(*dialect_, request);
    const auto start = Clock::now();
    ReplyStream stream(endpoint_.settings, dialect_->decoder(), sink);
    const auto head = send_to(endpoint_, client_, request_, stream, stop);
    if (!head && (!stream.complete() || head.error().cause == Cause::cancelled))
      return std::unexpected(transport_failure(head.error(), stream));
    has_answered_ = true;
    if (head && !head->ok())
      return std::unexpected(refusal(*head, stream.error_body, request, stop));

    Reply reply = REIN_TRY(stream.reader.finish());
    reply.first_token = stream.first_token.value_or(since(start));
    reply.message.model = endpoint_.info.id();
    Usage& usage = reply.message.usage;
    if (const auto& price = endpoint_.settings.price; price && !usage.cost && usage.input > 0)
      usage.cost = cost_of(usage, *price);
    return reply;
  }

 private:
  [[nodiscard]] ModelError transport_failure(Error error, const ReplyStream& stream) const {
    using Kind = ModelError::Kind;
    if (error.cause == Cause::timed_out) return {.error = stream.timeout(), .down = true};
    if (error.cause == Cause::other) {
      error.hint = "See the server's log, or try again with --continue.";
      return {Kind::transient, std::move(error)};
    }
    if (error.cause != Cause::unreachable) return {.error = std::move(error)};
    // Retry only if the server has answered before, in which case it is probably restarting.
    if (error.hint.empty()) error.hint = endpoint_.unreachable_hint();
    return {.kind = has_answered_ ? Kind::transient : Kind::fatal,
            .error = std::move(error),
            .down = true};
  }

  /// Converts an error response to a failure. Where possible, adjusts the endpoint and asks for a
  /// retry.
  ModelError refusal(const net::ResponseHead& head, const std::string& body,
                     const ModelRequest& request, const std::stop_token& stop) {
    ModelError failure = http_failure(endpoint_, head, body);
    if (failure.error.cause == Cause::missing) suggest_models(failure.error, stop);
    if (!learn_from(failure, body, request, *dialect_, endpoint_)) return failure;
    body_.forget();
    dialect_ = make_dialect(endpoint_);  // The API may have changed.
    request_.url = endpoint_.base / dialect_->route();
    return {
        .kind = ModelError::Kind::transient, .error = std::move(failure.error), .adjusted = true};
  }

  void suggest_models(Error& error, const std::stop_token& stop) {
    const auto listed = list_models(endpoint_, client_, stop);
    const auto is_it = [&](const ListedModel& model) { return model.is(endpoint_.model()); };
    if (!listed || listed->empty() || std::ranges::any_of(*listed, is_it)) return;
    std::vector<std::string_view> served;
    for (const ListedModel& model : *listed) served.push_back(model.name);
    error.hint += suggest(endpoint_.model(), served, {}, " The nearest that the server has is {}.");
  }

  Endpoint endpoint_;
  net::HttpClient client_;
  std::unique_ptr<Dialect> dialect_;
  net::HttpRequest request_;
  RequestBody body_;
  bool has_answered_ = false;
};

}  // namespace

Result<std::unique_ptr<Provider>> connect(Endpoint endpoint, UserPrompter& prompter,
                                          const std::stop_token& stop) {
  net::HttpClient client;
  REIN_TRY(complete(endpoint, client, prompter, stop));
  return with_valid_parameter_names(
      std::make_unique<HttpProvider>(std::move(endpoint), std::move(client)));
}

}  // namespace rein::providers
