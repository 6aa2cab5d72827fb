#include "models/providers/server_errors.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <ctime>

#include "base/text.hpp"
#include "models/providers/credentials.hpp"
#include "models/providers/endpoint.hpp"

namespace rein::providers {
namespace {

using Kind = ModelError::Kind;

bool mentions(std::string_view text, const char* pattern) {
  return RE2::PartialMatch(text, RE2(fmt::format("(?is){}", pattern)));
}

void collect_strings(json::View value, std::vector<std::string_view>& strings) {
  if (!value.text().empty()) strings.push_back(value.text());
  for (const json::View item : value.items()) collect_strings(item, strings);
  // A validation error repeats the request under `input`, and those words are not the server's.
  for (const auto& member : value.members())
    if (member.key() != "input") collect_strings(member.value(), strings);
}

/// A server's error body. Servers disagree on the fields for codes and explanations, and gateways
/// nest the errors of others, so all string values are considered. It borrows the JSON value.
struct ErrorBody {
  explicit ErrorBody(json::View body) {
    if (body.value().is_array()) body = body.first();
    error = body["error"] ? body["error"] : body;
    collect_strings(body, strings);
    text = join(strings, "\n");
    for (const json::View candidate : {error["message"], error, body["detail"]})
      if (message.empty()) message = excerpt(candidate.text(), 600);
    if (message.empty() && !error.value().is_string())
      message = excerpt(json::dump(error.value()), 600);
  }

  [[nodiscard]] bool has_code(std::string_view code) const {
    return std::ranges::find(strings, code) != strings.end();
  }

  json::View error;
  std::vector<std::string_view> strings;
  std::string text;     ///< The strings, one a line.
  std::string message;  ///< To show to the user.
};

std::optional<ModelError> as_overflow(const ErrorBody& body, const std::string& message) {
  if (!mentions(
          body.text,
          "exceeds the available context size|exceed_context_size_error|context size has been "
          "exceeded|prompt too long|longer than the context length|exceeds the context "
          "length|no user query found in messages|trying to keep the first|greater than the "
          "context length|input is too long|cannot truncate prompt with n_keep|maximum context "
          "length|exceeds "
          "the context window|context_length_exceeded|prompt is too long|exceed context "
          "limit|input token count.*exceeds the maximum|reduce the length of the "
          "messages|maximum prompt length is|context length is only|longer than the maximum "
          "model length"))
    return std::nullopt;
  static const RE2 window(
      R"re((?i)(?:n_ctx"?: ?|context length is (?:only )?|model length of |prompt length is |context size \(|allowed \(|tokens > |context length of (?:only )?)(\d+))re");
  ModelError overflow{
      Kind::overflow,
      {.message = fmt::format("the request does not fit the model's window: {}", message),
       .hint = "Use a shorter prompt, or a model with a larger window."}};
  overflow.window = body.error["n_ctx"].count();
  if (overflow.window == 0) RE2::PartialMatch(body.text, window, &overflow.window);
  return overflow;
}

/// Recognises a request that is too large for something other than the window, which no wait helps.
std::optional<ModelError> as_too_large(const ErrorBody& body, int status,
                                       const std::string& message) {
  static const RE2 rate(R"((?is)request too large.* on (?:input )?tokens per min.*?limit (\d+))");
  ModelError failure{Kind::overflow};
  if (RE2::PartialMatch(body.text, rate, &failure.window)) {
    failure.limit = ModelError::Limit::tokens_a_minute;
    failure.error = {
        fmt::format("one request is larger than the {} tokens a minute that the account allows: {}",
                    failure.window, message),
        "Raise the account's limit, or choose another --model."};
    return failure;
  }
  if (status != 413 && !body.has_code("request_too_large")) return std::nullopt;
  failure.limit = ModelError::Limit::bytes;
  failure.error = {fmt::format("the request has more bytes than the server takes: {}", message),
                   "Use a shorter prompt or fewer images, or raise the limit of a proxy between."};
  return failure;
}

bool says_busy(const ErrorBody& body) {
  return mentions(body.text, "overloaded|rate.?limit|over.capacity|resource.exhausted");
}

/// Recognises an account that no short wait helps, which many services report with status 429.
std::optional<std::string> spent_account_hint(const ErrorBody& body) {
  if (mentions(body.text,
               "insufficient.(quota|balance|credit)|credit balance|exceeded_current_quota|"
               "spending limit"))
    return "Add credit to the account, or choose another --provider.";
  // Gemini asks for a wait of seconds even when the day's quota is used up, or there is none.
  if (mentions(body.text, R"(PerDay|free-models-per-day|quota exceeded[^\n]*limit: 0\b)"))
    return "The account has no quota left for today. Raise it, or choose another --model.";
  return std::nullopt;
}

/// Returns the wait that the body asks for. Gemini gives it nowhere else.
std::optional<Duration> wait_in(const ErrorBody& body) {
  static const RE2 in_words(R"((?i)(?:retry|try again) in ([\d.]+)s\b)");
  static const RE2 in_field(R"(([\d.]+)s)");
  double seconds = 0;
  for (const json::View detail : body.error["details"].items())
    if (RE2::FullMatch(detail["retryDelay"].text(), in_field, &seconds))
      return from_seconds(seconds);
  if (RE2::PartialMatch(body.text, in_words, &seconds)) return from_seconds(seconds);
  return std::nullopt;
}

std::string key_hint(const Endpoint& endpoint) {
  if (endpoint.credentials) return endpoint.credentials->hint();
  if (endpoint.preset->cloud != Cloud::none && endpoint.key.empty() && !endpoint.takes_usual_key)
    return fmt::format(
        "rein sends a cloud's credentials only to that cloud. If this server is to have them, put "
        "its address in {}. For a key of its own, set `apiKeyEnv`.",
        endpoint.preset->url_variable);
  if (endpoint.key.empty() && endpoint.takes_usual_key && !endpoint.custom_headers.empty())
    return "Check `headers`, or name the variable with the server's key in `apiKeyEnv`.";
  const std::string_view variable = endpoint.key_variable;
  if (variable.empty()) return "Put the server's key in a variable, and name that in `apiKeyEnv`.";
  if (endpoint.settings.key_variable.empty() && !endpoint.takes_usual_key)
    return fmt::format(
        "rein sends {0} only to its own service. If this server is to have a key, set `apiKeyEnv: "
        "{0}` or another variable in the agent file{1}.",
        variable,
        endpoint.preset->url_variable.empty()
            ? ""
            : fmt::format(", or put its address in {}", endpoint.preset->url_variable));
  return fmt::format("{} the key in {}.", endpoint.key.empty() ? "Put" : "Check", variable);
}

std::string model_hint(const Endpoint& endpoint) {
  if (endpoint.preset->api == Api::ollama)
    return fmt::format("Run `ollama pull {}`, or pick a --model from `rein models`.",
                       endpoint.model());
  return "Pick a --model from `rein models`.";
}

}  // namespace

ModelError stream_failure(json::View frame) {
  const ErrorBody body(frame);
  if (auto overflow = as_overflow(body, body.message)) return *overflow;
  if (auto too_large = as_too_large(body, 0, body.message)) return *too_large;
  const std::string message = fmt::format("the server failed during the reply: {}", body.message);
  const std::size_t status = body.error["code"].count();
  const bool busy =
      status == 429 || status == 502 || status == 503 || status == 529 || says_busy(body);
  const bool bad_call = body.has_code("tool_use_failed") ||
                        mentions(body.text, "error parsing tool call|failed to parse tool call");
  if (const auto hint = spent_account_hint(body); hint && !bad_call)
    return {.error = {message, *hint}, .down = true};
  const bool may_pass = busy || bad_call || body.has_code("api_error") ||
                        body.has_code("server_error") ||
                        mentions(body.text, "failed to parse input");
  return {
      .kind = may_pass ? Kind::transient : Kind::fatal,
      .error = {.message = message, .hint = "See the server's log, or try again with --continue."},
      .retry_after = busy ? wait_in(body) : std::nullopt,
      .busy = busy,
      .suspect = !busy && !bad_call};
}

ModelError http_failure(const Endpoint& endpoint, const net::ResponseHead& head,
                        std::string_view raw) {
  // Redact the key before the text is shortened, or part of the key could show.
  Secrets own;
  own.add("", endpoint.key);
  const std::string redacted = own.redact(std::string(raw));
  const auto parsed = json::parse(redacted);
  const json::Value value = parsed.value_or(json::Value(redacted));
  const ErrorBody body(value);
  const std::string said = parsed ? body.message : excerpt(redacted, 200);
  const int status = head.status;
  if (auto overflow = as_overflow(body, said); overflow && status != 429) return *overflow;
  if (auto too_large = as_too_large(body, status, said)) return *too_large;

  const auto failure = [&](Kind kind, std::string hint, Cause cause = Cause::other) {
    return ModelError{kind,
                      {fmt::format("{} answered {}{}{}", endpoint.base.shown(), status,
                                   said.empty() ? "" : ": ", said),
                       std::move(hint), cause}};
  };
  const auto with = [](bool ModelError::* flag, ModelError flagged) {
    flagged.*flag = true;
    return flagged;
  };
  // With another status, such words may be a quotation from the request.
  if (const auto hint = spent_account_hint(body); hint && status == 429)
    return with(&ModelError::down, failure(Kind::fatal, *hint));
  // Firewalls and moderation answer 403 to what a request holds.
  if (status == 403 && !mentions(said, "key|token|auth|permission|credential"))
    return with(&ModelError::suspect, failure(Kind::fatal, key_hint(endpoint)));
  if (status == 401 || status == 403 || (status == 400 && mentions(said, "api key")))
    return failure(Kind::fatal, key_hint(endpoint));
  if (status == 402 || mentions(body.text, "insufficient_quota|credit balance"))
    return with(&ModelError::down,
                failure(Kind::fatal, "Add credit to the account, or choose another --provider."));
  // Groq sends this code when its model wrote a malformed tool call.
  if (body.has_code("tool_use_failed"))
    return failure(Kind::transient, "Try again with --continue, or choose another --model.");
  if (mentions(said, "--jinja")) return failure(Kind::fatal, "Restart llama-server with --jinja.");
  if (status < 500 &&
      mentions(body.text,
               "model_not_found|model.*(not found|does not exist)|(?m:^model: )|(invalid|"
               "unknown|not a valid|no such) model|model identifier is invalid|DeploymentNotFound|"
               "on-demand throughput"))
    return failure(Kind::fatal, model_hint(endpoint), Cause::missing);
  if (const auto moved = net::Url::parse(head.header("location")); moved && status / 100 == 3)
    return failure(Kind::fatal,
                   fmt::format("It has moved to {}; change --base-url to match.", moved->shown()));
  if (status == 404 || status == 405 || status / 100 == 3) {
    ModelError lost =
        failure(Kind::fatal,
                fmt::format("Check --provider, --model and --base-url, which for {} looks like {}.",
                            endpoint.preset->name, endpoint.preset->base_url));
    lost.suspect = status == 404;  // A gateway may have no route for an image or a stored item.
    return lost;
  }
  if (status == 408 || status == 409 || status == 429 || (status >= 500 && status != 501)) {
    ModelError passing = failure(Kind::transient, "Try again later with --continue.");
    passing.retry_after = retry_after(head, std::chrono::system_clock::now());
    if (!passing.retry_after) passing.retry_after = wait_in(body);
    // A bare 502 is no overload: a proxy sends it for a wrong address or a server that is stopped.
    passing.busy = passing.retry_after || status == 429 || status == 503 || status == 504 ||
                   status == 529 || says_busy(body);
    // Local servers answer 500 when a chat template or an image decoder fails, and gateways pass a
    // refusal on as 502.
    passing.suspect = (status == 500 || status == 502) && !passing.retry_after &&
                      !says_busy(body) && !mentions(said, "parsing tool call");
    return passing;
  }
  return with(
      &ModelError::suspect,
      failure(Kind::rejected, "Check the model's settings, such as `sampling` and --thinking."));
}

std::optional<Duration> retry_after(const net::ResponseHead& head, WallTime now) {
  if (const auto ms = parse_number(head.header("retry-after-ms"))) return from_seconds(*ms / 1000);
  const std::string text(head.header("retry-after"));
  if (const auto seconds = parse_number(text)) return from_seconds(*seconds);
  std::tm date{};
  if (strptime(text.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &date) == nullptr) return std::nullopt;
  return from_seconds(std::difftime(timegm(&date), std::chrono::system_clock::to_time_t(now)));
}

}  // namespace rein::providers
