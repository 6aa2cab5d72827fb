// The Streamable HTTP transport.

#include <map>
#include <mutex>
#include <thread>

#include "base/framing/jsonrpc.hpp"
#include "base/framing/stream_parser.hpp"
#include "base/text.hpp"
#include "tools/mcp/oauth_tokens.hpp"
#include "tools/mcp/request_headers.hpp"
#include "tools/mcp/transport.hpp"

namespace rein::mcp {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_redirects = 4;
constexpr std::size_t most_resumes = 100;

/// Parses the messages of one HTTP response, and of the responses that resume it.
class ResponseStream final : public net::Receiver {
 public:
  ResponseStream(const McpTransport::Listener& listener, json::Value awaited, Deadline deadline)
      : listener_(listener), awaited_(std::move(awaited)), deadline_(deadline) {}

  bool on_body(const net::ResponseHead& head, std::string_view bytes) override {
    if (!head.ok()) return (error_body += bytes).size() < 4 * limits::kib;
    if (on_head) on_head(head);
    std::vector<framing::StreamEvent> frames;
    parser_.feed(bytes, frames);
    pass_on(frames);
    if (parser_.pending() < largest_message) return !answered;
    listener_.lost({"sent a message past the limit of 16 MiB"});
    return false;
  }

  [[nodiscard]] Deadline deadline() const override { return deadline_; }

  /// Called after each response. If the stream `broke`, a partial event is dropped; it will be
  /// resent.
  void end(bool broke) {
    std::vector<framing::StreamEvent> frames;
    if (!broke) parser_.finish(frames);
    pass_on(frames);
    if (!parser_.last_id().empty()) last_id = parser_.last_id();
    if (const auto wanted = parser_.retry())
      pause = Duration(std::clamp<std::int64_t>(*wanted, 0, 60'000));
    parser_ = {};
  }

  std::function<void(const net::ResponseHead&)> on_head;
  bool answered = false;
  std::string error_body;  ///< The body of an error response.
  std::string last_id;
  Duration pause = 1s;

 private:
  void pass_on(const std::vector<framing::StreamEvent>& frames) {
    for (const framing::StreamEvent& frame : frames) {
      if (trim(frame.data).empty() || !(frame.name.empty() || frame.name == "message")) continue;
      if (!awaited_.is_null())
        if (const auto message = json::parse(frame.data))
          for (const json::View one :
               message->is_array() ? message->get_array() : json::Array(1, *message))
            answered =
                answered || (framing::jsonrpc::is_response(one) && one["id"].value() == awaited_);
      listener_.received(frame.data);
    }
  }

  const McpTransport::Listener& listener_;
  json::Value awaited_;
  Deadline deadline_;
  framing::StreamParser parser_;
};

class HttpTransport final : public McpTransport {
 public:
  HttpTransport(net::Url url, const config::McpServer& server, OAuthTokens& tokens,
                Listener listener)
      : tokens_(tokens), listener_(std::move(listener)), url_(std::move(url)) {
    for (const auto& [name, value] : server.headers) {
      own_key_ = own_key_ || lower(name) == "authorization";
      headers_.push_back(fmt::format("{}: {}", name, value));
    }
  }

  Result<> send(const json::Value& message, Deadline deadline,
                const std::stop_token& stop) override {
    const json::View view(message);
    const bool is_request = view["method"] && view["id"];
    ResponseStream stream(listener_, is_request ? view["id"].value() : nullptr, deadline);
    const bool is_handshake = view["method"].text() == "initialize";
    if (is_handshake)
      stream.on_head = [this](const net::ResponseHead& head) {
        const std::scoped_lock lock(mutex_);
        session_ = head.header("mcp-session-id");
      };
    const std::string body = json::dump(message);
    const bool stateless = static_cast<bool>(view["params"]["_meta"][revision_key]);
    net::HttpRequest request{.json = body};
    if (stateless) request.headers = request_headers(view, parameters_of(view));
    auto head = exchange(std::move(request), stream, stop);
    if (head && !head->ok()) {
      if ((stateless || is_handshake) && head->status == 400 &&
          pass_on_error(view["id"], stream.error_body))
        return {};
      Error error = refusal(*head, stream.error_body);
      if (head->status >= 500 && view["method"].text() == "tools/call") error.hint = may_have_run;
      return std::unexpected(std::move(error));
    }
    for (std::size_t resumes = 0; is_request && !stateless && !stream.answered; ++resumes) {
      if (stream.last_id.empty() || resumes == most_resumes || !sleep_for(stream.pause, stop))
        break;
      head = exchange({}, stream, stop);
      if (head ? !head->ok() : head.error().cause != Cause::other) break;
    }
    if (is_request ? stream.answered : head.has_value()) return {};
    if (stop.stop_requested()) return cancelled();
    return fail(
        head ? "ended its response without an answer" : "is out of reach: " + head.error().message,
        {}, Cause::unreachable);
  }

  void agreed_on(std::string_view revision) override {
    const std::scoped_lock lock(mutex_);
    headers_.push_back(fmt::format("MCP-Protocol-Version: {}", revision));
  }

  void established() override {
    watcher_ = std::jthread(std::bind_front(&HttpTransport::watch, this));
  }

  [[nodiscard]] bool isolates_requests() const override { return true; }

  Result<> learn_tool(json::View tool) override {
    auto parameters = REIN_TRY(header_parameters(tool["inputSchema"]));
    const std::scoped_lock lock(mutex_);
    header_parameters_[tool["name"].string()] = std::move(parameters);
    return {};
  }

  void close(bool healthy) override {
    watcher_ = {};
    ResponseStream stream(listener_, nullptr, after(1s));
    if (healthy && has_session())
      std::ignore =
          net::HttpClient().send(complete({.method = "DELETE"}, tokens_.token()), stream, {});
  }

 private:
  std::vector<HeaderParameter> parameters_of(json::View request) {
    if (request["method"].text() != "tools/call") return {};
    const std::scoped_lock lock(mutex_);
    return header_parameters_[request["params"]["name"].string()];
  }

  /// A stateless server sends the protocol's errors with the status 400, and not always with an id.
  bool pass_on_error(json::View id, const std::string& body) {
    const json::Value parsed = json::parse(body).value_or(nullptr);
    const json::View error = json::View(parsed)["error"];
    if (!error["code"].number()) return false;
    listener_.received(
        json::dump(json::Object{{"jsonrpc", "2.0"}, {"id", id.value()}, {"error", error.value()}}));
    return true;
  }

  bool has_session() {
    const std::scoped_lock lock(mutex_);
    return !session_.empty();
  }

  net::HttpRequest complete(net::HttpRequest request, const std::string& token) {
    const std::scoped_lock lock(mutex_);
    request.url = url_;
    request.headers.insert(request.headers.end(), headers_.begin(), headers_.end());
    request.headers.emplace_back(request.json ? "Accept: application/json, text/event-stream"
                                              : "Accept: text/event-stream");
    if (!session_.empty()) request.headers.push_back("Mcp-Session-Id: " + session_);
    if (!own_key_ && !token.empty()) request.headers.push_back("Authorization: Bearer " + token);
    return request;
  }

  /// Sends a request. It is repeated only if the server has said that it did not accept it.
  Result<net::ResponseHead> exchange(net::HttpRequest request, ResponseStream& stream,
                                     const std::stop_token& stop) {
    if (!stream.last_id.empty()) request.headers.push_back("Last-Event-ID: " + stream.last_id);
    bool renewed = false;
    for (std::size_t redirects = 0;; ++redirects) {
      const std::string token = tokens_.token();
      const net::HttpRequest whole = complete(request, token);
      stream.error_body.clear();
      // Uses a new connection each time, because HTTP clients resend a request when a reused one
      // breaks.
      auto head = net::HttpClient().send(whole, stream, stop);
      stream.end(!head);
      if (!head || redirects == most_redirects) return head;
      if (!own_key_ && wants_sign_in(*head)) {
        if (std::exchange(renewed, true) || !tokens_.renew(*head, token, stop)) return head;
      } else if (!follow(*head, whole.url)) {
        return head;
      }
    }
  }

  /// Follows redirects only within the server, since the headers hold its keys.
  bool follow(const net::ResponseHead& head, const net::Url& from) {
    if (head.status != 307 && head.status != 308) return false;
    const auto to = from.follow(head.header("location"));
    if (!to || origin_of(*to) != origin_of(from)) return false;
    const std::scoped_lock lock(mutex_);
    url_ = *to;
    return true;
  }

  Error refusal(const net::ResponseHead& head, const std::string& body) {
    if (!own_key_ && wants_sign_in(head)) return {"needs you to sign in", {}, Cause::blocked};
    // Some servers say 400 where the protocol has 404.
    if (has_session() &&
        (head.status == 404 || (head.status == 400 && lower(body).contains("session id"))))
      return {"has ended the session", {}, Cause::missing};
    const json::Value parsed = json::parse(body).value_or(nullptr);
    const std::string_view said = json::View(parsed)["error"]["message"].text();
    Error error{fmt::format("answered with status {}", head.status)};
    if (!trim(body).empty()) error.message += ": " + excerpt(said.empty() ? body : said, 200);
    if (head.status == 401) error.hint = "Check the key in its `headers`.";
    if (head.status == 404 || head.status == 405 || head.status / 100 == 3)
      error.hint = "Check its `url`, which must be of Streamable HTTP and mostly ends in /mcp.";
    return error;
  }

  /// Listens on the stream for server-initiated messages, if the server offers one.
  void watch(const std::stop_token& stop) {
    ResponseStream stream(listener_, nullptr, never);
    for (Duration least = 100ms;; least = std::min<Duration>(least * 2, 60s)) {
      const auto began = Clock::now();
      if (const auto head = exchange({}, stream, stop);
          head && head->status / 100 != 5 && !head->ok())
        return;
      if (since(began) > 10s) least = 100ms;
      if (!sleep_for(std::max(least, stream.pause), stop)) return;
    }
  }

  OAuthTokens& tokens_;
  Listener listener_;
  bool own_key_ = false;
  std::mutex mutex_;
  net::Url url_;
  std::vector<std::string> headers_;
  std::string session_;
  std::map<std::string, std::vector<HeaderParameter>> header_parameters_;  ///< By tool.
  std::jthread watcher_;
};

}  // namespace

Result<std::unique_ptr<McpTransport>> reach_over_http(const config::McpServer& server,
                                                      OAuthTokens& tokens,
                                                      McpTransport::Listener listener) {
  const auto url = net::Url::parse_page(server.url);
  if (is_among(server.type, "sse ws websocket") || server.url.starts_with("ws"))
    return fail("has a transport that rein lacks",
                "Give the `url` of its Streamable HTTP, which mostly ends in /mcp, and no `type`.");
  if (!url) return fail("has a `url` that is no http or https address");
  return std::make_unique<HttpTransport>(*url, server, tokens, std::move(listener));
}

}  // namespace rein::mcp
