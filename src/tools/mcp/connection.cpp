#include "tools/mcp/connection.hpp"

#include <algorithm>

#include "base/combined_stop_token.hpp"
#include "base/framing/jsonrpc.hpp"
#include "base/text.hpp"

namespace rein::mcp {
namespace {

using namespace std::chrono_literals;
using json::View;
namespace rpc = framing::jsonrpc;

constexpr std::string_view handshake_revision = "2025-11-25";
constexpr std::string_view earlier_revisions = "2025-06-18 2025-03-26 2024-11-05";
constexpr std::size_t flood_messages = 50'000;

constexpr std::size_t most_posts = 1000;
constexpr Duration ping_timeout = 1s;
constexpr Duration probe_timeout = 10s;
constexpr double header_mismatch = -32020;
constexpr double unsupported_revision = -32022;

Result<json::Value> outcome_of(View response) {
  const View error = response["error"];
  if (!error) return response["result"].value();
  std::string message = "gave the error: " + excerpt(error["message"].text(), 1000);
  for (const View visit : error["data"]["elicitations"].items())
    message += fmt::format("; the user must first visit {}", excerpt(visit["url"].text(), 1000));
  const View supported = error["data"]["supported"];
  if (supported.first() && error["code"].number() == unsupported_revision)
    message += fmt::format("; it speaks the revisions {}, and rein {} and earlier ones",
                           excerpt(json::dump(supported.value()), 200), stateless_revision);
  const bool worth_repeating = error["code"].number() == header_mismatch ||
                               std::ranges::any_of(supported.items(), [](View one) {
                                 return one.text() == stateless_revision;
                               });
  return fail(std::move(message), {}, worth_repeating ? Cause::usage : Cause::other);
}

/// Returns the id of one of rein's requests. Some servers send the number back as a string.
std::uint64_t request_id(View id) {
  return id.count(static_cast<std::size_t>(parse_integer(id.text()).value_or(0)));
}

std::string progress_line(View report) {
  std::string line = json::dump(report["progress"].value());
  if (report["total"]) line += "/" + json::dump(report["total"].value());
  if (report["message"]) line += " " + excerpt(report["message"].text(), 200);
  return line + '\n';
}

}  // namespace

Result<json::Value> McpConnection::open(const Open& transport, const std::stop_token& stop) {
  transport_ = REIN_TRY(transport({[this](std::string_view text) { receive(text); },
                                   [this](Error why) {
                                     why.cause = Cause::unreachable;
                                     lose(std::move(why));
                                   }}));
  post_sender_ = std::jthread(std::bind_front(&McpConnection::send_posts, this));
  // Some older programs exit or hang on a first request that they do not know, so on stdio the
  // handshake comes first. A server that has none refuses it.
  const auto probe = [&] { return discover(std::min(timeout_, probe_timeout), stop); };
  if (transport_->isolates_requests()) {
    auto found = probe();
    if (!found && found.error().cause == Cause::usage) found = probe();
    if (found) return found;
  }
  auto greeting = initialize(stop);
  if (greeting || fault() ||
      (greeting.error().cause != Cause::other && greeting.error().cause != Cause::usage))
    return greeting;
  auto found = probe();
  if (found || found.error().cause == Cause::blocked) return found;
  return greeting;
}

json::Object McpConnection::capabilities() {
  using json::Object;
  return {{"roots", Object()}, {"elicitation", Object{{"form", Object()}, {"url", Object()}}}};
}

json::Object McpConnection::client_info() { return {{"name", "rein"}, {"version", REIN_VERSION}}; }

Result<json::Value> McpConnection::initialize(const std::stop_token& stop) {
  json::Object params{{"protocolVersion", handshake_revision},
                      {"capabilities", capabilities()},
                      {"clientInfo", client_info()}};
  json::Value greeting = REIN_TRY(exchange("initialize", std::move(params), {}, timeout_, stop));
  const std::string_view revision = View(greeting)["protocolVersion"].text();
  if (revision != handshake_revision && !is_among(revision, earlier_revisions))
    return fail(fmt::format("speaks revision `{}` of the protocol, and rein {} and earlier ones",
                            excerpt(revision, 40), stateless_revision));
  transport_->agreed_on(revision);
  REIN_TRY(transport_->send(rpc::notification("notifications/initialized"), after(timeout_), stop));
  transport_->established();
  return greeting;
}

void McpConnection::close() {
  subscriber_ = {};
  std::unique_lock lock(mutex_);
  // Let queued messages, such as a last cancellation, reach the server.
  changed_.wait_for(lock, ping_timeout, [&] { return posts_.empty() || fault(); });
  const bool healthy = !fault();
  lock.unlock();
  lose({"was shut down", {}, Cause::unreachable});
  post_sender_ = {};
  if (transport_) transport_->close(healthy);
}

void McpConnection::lose(Error why) {
  if (!peer_.disconnect(std::move(why))) return;
  cancel_elicitations([](std::uint64_t, const Elicitation&) { return true; });
  changed_.notify_all();
  listener_.lost();
}

Result<json::Value> McpConnection::request(std::string_view method, json::Object params,
                                           const Caller& caller, const std::stop_token& stop) {
  auto outcome = stateless_ ? request_in_rounds(method, std::move(params), caller, stop)
                            : exchange(method, std::move(params), caller, timeout_, stop);
  // The earlier revisions leave these error codes to the server, so the call may have had an
  // effect.
  if (!outcome && !stateless_ && outcome.error().cause == Cause::usage)
    outcome.error().cause = Cause::other;
  if (outcome || outcome.error().cause != Cause::timed_out) return outcome;
  // One slow call is no reason to end a server that still answers.
  if (const auto pong =
          exchange(stateless_ ? "server/discover" : "ping", {}, {}, ping_timeout, stop);
      !pong && pong.error().cause == Cause::timed_out)
    lose({"hangs: it " + outcome.error().message, {}, Cause::unreachable});
  return outcome;
}

Result<json::Value> McpConnection::exchange(std::string_view method, json::Object params,
                                            const Caller& caller, Duration timeout,
                                            const std::stop_token& stop) {
  if (stop.stop_requested()) return cancelled();
  if (auto error = fault()) return std::unexpected(std::move(*error));
  framing::RpcPeer::Call call = peer_.begin_call();
  const std::uint64_t id = call.id();
  const bool is_tool_call = method == "tools/call";
  if (is_tool_call) ++tool_calls_;
  if (const std::scoped_lock lock(mutex_); caller.elicit) elicitations_.try_emplace(id);
  if (caller.progress) params["_meta"] = json::Object{{"progressToken", id}};
  if (stateless_ || method == "server/discover") add_request_metadata(params);
  // A failed probe, or a stream of notifications that a proxy has cut, is no fault of the server.
  const bool may_fail =
      transport_->isolates_requests() && is_among(method, "server/discover subscriptions/listen");
  std::jthread sender([&](const std::stop_token& finished) {
    const auto sent =
        transport_->send(rpc::request(id, method, std::move(params)), never, finished);
    if (sent) return;
    call.abort(sent.error());
    if (const Cause cause = sent.error().cause;
        !may_fail && (cause == Cause::unreachable || cause == Cause::missing))
      lose(sent.error());
  });
  auto outcome = await(call, caller, timeout, stop);
  sender = {};
  if (is_tool_call) --tool_calls_;
  if (const std::scoped_lock lock(mutex_); caller.elicit) elicitations_.erase(id);
  for (const View late : call.close())
    if (late["method"] && late["id"]) post(rpc::result(late["id"].value(), {{"action", "cancel"}}));
  // A stateless server takes the closing of a request's connection as its cancellation.
  const bool tells = stateless_ ? !transport_->isolates_requests()
                                : !is_among(method, "initialize server/discover");
  if (const Cause cause = outcome ? Cause::other : outcome.error().cause;
      (cause == Cause::cancelled || cause == Cause::timed_out) && tells)
    post(rpc::notification("notifications/cancelled", {{"requestId", id}}));
  return outcome;
}

Result<json::Value> McpConnection::await(framing::RpcPeer::Call& call, const Caller& caller,
                                         Duration timeout, const std::stop_token& stop) {
  Deadline limit = after(10 * timeout);
  while (!stop.stop_requested()) {
    auto next = call.next(std::min(limit, after(timeout)), stop);
    if (!next && next.error().cause != Cause::timed_out) return next;
    if (const bool over = Clock::now() >= limit; over || !next)
      return fail("did not answer within " + format_duration(over ? 10 * timeout : timeout), {},
                  Cause::timed_out);
    const View message(*next);
    if (rpc::is_response(message)) return outcome_of(message);
    if (!message["id"]) {
      if (caller.progress) caller.progress(progress_line(message["params"]));
      continue;
    }
    std::unique_lock lock(mutex_);
    const std::stop_token obsolete = elicitations_[call.id()].obsolete.get_token();
    lock.unlock();
    const auto asked = Clock::now();
    post(rpc::result(message["id"].value(),
                     caller.elicit(message["params"], CombinedStopToken(stop, obsolete).token())));
    limit += Clock::now() - asked;
  }
  return cancelled();
}

void McpConnection::receive(std::string_view text) {
  if (fault()) return;
  std::unique_lock lock(mutex_);
  if (since(traffic_.since) > 5s) traffic_ = {Clock::now()};
  traffic_.bytes += text.size();
  const bool floods = ++traffic_.messages > flood_messages || traffic_.bytes > flood_bytes;
  lock.unlock();
  if (floods) return lose({"floods its output", {}, Cause::unreachable});
  json::Value value = json::parse(text).value_or(nullptr);
  if (!View(value)["jsonrpc"] && !View(value).first()["jsonrpc"]) {
    if (auto tolerated = listener_.noise(text, tool_calls_ > 0); !tolerated)
      lose(std::move(tolerated.error()));
    return;
  }
  if (!value.is_array()) return dispatch(std::move(value));
  for (json::Value& one : value.get_array()) dispatch(std::move(one));
}

void McpConnection::dispatch(json::Value message) {
  const View view(message);
  if (rpc::is_response(view)) {
    const std::uint64_t id = request_id(view["id"]);
    if (!peer_.deliver(id, std::move(message))) return;
    cancel_elicitations([&](std::uint64_t request, const Elicitation&) { return request == id; });
    const std::scoped_lock lock(mutex_);
    traffic_ = {Clock::now()};
  } else if (view["id"]) {
    serve(std::move(message));
  } else if (view["method"].text() == "notifications/cancelled") {
    const json::Value& id = view["params"]["requestId"].value();
    cancel_elicitations([&](std::uint64_t, const Elicitation& one) { return one.id == id; });
  } else if (view["method"].text() == "notifications/progress") {
    peer_.deliver_interim(request_id(view["params"]["progressToken"]), message);
  } else {
    listener_.notified(view["method"].text(), view["params"]);
  }
}

void McpConnection::cancel_elicitations(
    const std::function<bool(std::uint64_t, const Elicitation&)>& matches) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [request, elicitation] : elicitations_)
    if (matches(request, elicitation)) elicitation.obsolete.request_stop();
}

void McpConnection::serve(json::Value request) {
  const json::Value id = View(request)["id"].value();
  const std::string method = View(request)["method"].string();
  if (method == "ping") return post(rpc::result(id, {}));
  if (method == "roots/list") return post(rpc::result(id, {{"roots", roots_}}));
  if (method != "elicitation/create")
    return post(rpc::error(id, rpc::Code::unknown_method, "rein does not offer that"));
  // An elicitation does not name its request. The oldest will do, since all ask the same user.
  std::unique_lock lock(mutex_);
  bool delivered = false;
  if (!elicitations_.empty()) {
    auto& [call, elicitation] = *elicitations_.begin();
    if (elicitation.obsolete.stop_requested()) elicitation.obsolete = {};
    elicitation.id = id;
    delivered = peer_.deliver_interim(call, std::move(request));
  }
  lock.unlock();
  if (!delivered) post(rpc::result(id, {{"action", "cancel"}}));
}

void McpConnection::post(json::Object message) {
  std::unique_lock lock(mutex_);
  const bool full = posts_.size() == most_posts;
  if (!full) posts_.push_back(std::move(message));
  lock.unlock();
  changed_.notify_all();
  if (full) lose({"floods its output", {}, Cause::unreachable});
}

void McpConnection::send_posts(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !posts_.empty(); }) && !stop.stop_requested()) {
    const json::Value message = std::move(posts_.front());
    lock.unlock();
    if (auto sent = transport_->send(message, after(timeout_), stop);
        !sent && sent.error().cause == Cause::unreachable)
      lose(std::move(sent.error()));
    lock.lock();
    posts_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace rein::mcp
