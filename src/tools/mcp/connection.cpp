#include "tools/mcp/connection.hpp"

#include "base/combined_stop_token.hpp"
#include "base/framing/jsonrpc.hpp"
#include "base/text.hpp"

namespace rein::mcp {
namespace {

using namespace std::chrono_literals;
using json::View;
namespace rpc = framing::jsonrpc;

constexpr std::string_view newest_revision = "2025-11-25";
constexpr std::string_view earlier_revisions = "2025-06-18 2025-03-26 2024-11-05";
constexpr std::size_t flood_messages = 50'000;

constexpr std::size_t most_posts = 1000;
constexpr Duration sign_of_life = 1s;

json::Object introduction() {
  using json::Object;
  return {{"protocolVersion", newest_revision},
          {"capabilities", Object{{"roots", Object()},
                                  {"elicitation", Object{{"form", Object()}, {"url", Object()}}}}},
          {"clientInfo", Object{{"name", "rein"}, {"version", REIN_VERSION}}}};
}

Result<json::Value> outcome_of(View response) {
  const View error = response["error"];
  if (!error) return response["result"].value();
  std::string message = "gave the error: " + excerpt(error["message"].text(), 1000);
  for (const View visit : error["data"]["elicitations"].items())
    message += fmt::format("; the user must first visit {}", excerpt(visit["url"].text(), 1000));
  return fail(std::move(message));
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
  courier_ = std::jthread(std::bind_front(&McpConnection::carry_posts, this));
  json::Value greeting = REIN_TRY(exchange("initialize", introduction(), {}, patience_, stop));
  const std::string_view revision = View(greeting)["protocolVersion"].text();
  if (revision != newest_revision && !is_among(revision, earlier_revisions))
    return fail(fmt::format("speaks revision `{}` of the protocol, and rein {} and earlier ones",
                            excerpt(revision, 40), newest_revision));
  transport_->agreed_on(revision);
  REIN_TRY(
      transport_->send(rpc::notification("notifications/initialized"), after(patience_), stop));
  transport_->established();
  return greeting;
}

void McpConnection::close() {
  std::unique_lock lock(mutex_);
  // The last cancel must reach it.
  changed_.wait_for(lock, sign_of_life, [&] { return posts_.empty() || fault_; });
  const bool healthy = !fault_;
  lock.unlock();
  lose({"was shut down", {}, Cause::unreachable});
  courier_ = {};
  if (transport_) transport_->close(healthy);
}

std::optional<Error> McpConnection::fault() const {
  const std::scoped_lock lock(mutex_);
  return fault_;
}

void McpConnection::lose(Error why) {
  {
    const std::scoped_lock lock(mutex_);
    if (fault_) return;
    fault_ = std::move(why);
    for (const auto& [id, pending] : pending_) pending.question.request_stop();
  }
  changed_.notify_all();
  listener_.lost();
}

Result<json::Value> McpConnection::request(std::string_view method, json::Object params,
                                           const Caller& caller, const std::stop_token& stop) {
  auto outcome = exchange(method, std::move(params), caller, patience_, stop);
  if (outcome || outcome.error().cause != Cause::timed_out) return outcome;
  // One slow call is no reason to end a server that still answers.
  if (const auto pong = exchange("ping", {}, {}, sign_of_life, stop);
      !pong && pong.error().cause == Cause::timed_out)
    lose({"hangs: it " + outcome.error().message, {}, Cause::unreachable});
  return outcome;
}

Result<json::Value> McpConnection::exchange(std::string_view method, json::Object params,
                                            const Caller& caller, Duration patience,
                                            const std::stop_token& stop) {
  if (stop.stop_requested()) return cancelled();
  std::unique_lock lock(mutex_);
  if (fault_) return std::unexpected(*fault_);
  const std::uint64_t id = ++last_id_;
  Pending& pending =
      pending_[id] = {.is_call = method == "tools/call", .elicits = caller.elicit != nullptr};
  lock.unlock();
  if (caller.progress) params["_meta"] = json::Object{{"progressToken", id}};
  std::jthread sender([&](const std::stop_token& over) {
    auto sent = transport_->send(rpc::request(id, method, std::move(params)), never, over);
    if (sent) return;
    {
      const std::scoped_lock later(mutex_);
      pending.unsent = sent.error();
    }
    if (const Cause cause = sent.error().cause;
        cause == Cause::unreachable || cause == Cause::missing)
      lose(sent.error());
    changed_.notify_all();
  });
  auto outcome = await(pending, caller, patience, stop);
  sender = {};
  lock.lock();
  const auto ended = pending_.extract(id);
  lock.unlock();
  for (const View late : ended.mapped().arrived)
    if (late["method"] && late["id"]) post(rpc::result(late["id"].value(), {{"action", "cancel"}}));
  if (const Cause cause = outcome ? Cause::other : outcome.error().cause;
      (cause == Cause::cancelled || cause == Cause::timed_out) && method != "initialize")
    post(rpc::notification("notifications/cancelled", {{"requestId", id}}));
  return outcome;
}

Result<json::Value> McpConnection::await(Pending& pending, const Caller& caller, Duration patience,
                                         const std::stop_token& stop) {
  Deadline limit = after(10 * patience);
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, stop, std::min(limit, after(patience)),
                        [&] { return !pending.arrived.empty() || pending.unsent || fault_; });
    if (stop.stop_requested()) return cancelled();
    if (pending.arrived.empty() && pending.unsent) return std::unexpected(*pending.unsent);
    // Another request's refusal says nothing about this one's effect.
    if (pending.arrived.empty() && fault_) return fail(fault_->message, {}, Cause::unreachable);
    if (const bool over = Clock::now() >= limit; over || pending.arrived.empty())
      return fail("did not answer within " + format_duration(over ? 10 * patience : patience), {},
                  Cause::timed_out);
    const json::Value next = std::move(pending.arrived.front());
    pending.arrived.pop_front();
    const std::stop_token moot = pending.question.get_token();
    lock.unlock();
    const View message(next);
    if (rpc::is_response(message)) return outcome_of(message);
    if (!message["id"]) {
      if (caller.progress) caller.progress(progress_line(message["params"]));
      continue;
    }
    const auto asked = Clock::now();
    post(rpc::result(message["id"].value(),
                     caller.elicit(message["params"], CombinedStopToken(stop, moot).token())));
    limit += Clock::now() - asked;
  }
}

void McpConnection::receive(std::string_view text) {
  std::unique_lock lock(mutex_);
  if (fault_) return;
  if (since(traffic_.since) > 5s) traffic_ = {Clock::now()};
  traffic_.bytes += text.size();
  const bool floods = ++traffic_.messages > flood_messages || traffic_.bytes > flood_bytes;
  const bool amid_call =
      std::ranges::any_of(pending_, [](const auto& one) { return one.second.is_call; });
  lock.unlock();
  if (floods) return lose({"floods its output", {}, Cause::unreachable});
  json::Value value = json::parse(text).value_or(nullptr);
  if (!View(value)["jsonrpc"] && !View(value).first()["jsonrpc"]) {
    if (auto borne = listener_.noise(text, amid_call); !borne) lose(std::move(borne.error()));
    return;
  }
  if (!value.is_array()) return dispatch(std::move(value));
  for (json::Value& one : value.get_array()) dispatch(std::move(one));
}

void McpConnection::dispatch(json::Value message) {
  const View view(message);
  if (rpc::is_response(view)) {
    if (!hand_to(view["id"], message)) return;
    const std::scoped_lock lock(mutex_);
    traffic_ = {Clock::now()};
  } else if (view["id"]) {
    serve(std::move(message));
  } else if (view["method"].text() == "notifications/cancelled") {
    withdraw(view["params"]["requestId"]);
  } else if (view["method"].text() == "notifications/progress") {
    hand_to(view["params"]["progressToken"], message);
  } else {
    listener_.notified(view["method"].text(), view["params"]);
  }
}

bool McpConnection::hand_to(View id, json::Value message) {
  const std::scoped_lock lock(mutex_);
  // Some servers give a number back as a string.
  const auto found =
      pending_.find(id.count(static_cast<std::size_t>(parse_integer(id.text()).value_or(0))));
  if (found == pending_.end()) return false;
  Pending& pending = found->second;
  const bool last = rpc::is_response(message);
  if (last) pending.question.request_stop();
  if (!last && View(message)["id"]) {
    if (pending.question.stop_requested()) pending.question = {};
    pending.question_id = View(message)["id"].value();
  }
  if (last || pending.arrived.size() < most_posts) pending.arrived.push_back(std::move(message));
  changed_.notify_all();
  return true;
}

void McpConnection::withdraw(View question_id) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, pending] : pending_)
    if (pending.question_id == question_id.value()) pending.question.request_stop();
}

void McpConnection::serve(json::Value request) {
  const json::Value id = View(request)["id"].value();
  const std::string method = View(request)["method"].string();
  if (method == "ping") return post(rpc::result(id, {}));
  if (method == "roots/list") return post(rpc::result(id, {{"roots", roots_}}));
  if (method != "elicitation/create")
    return post(rpc::error(id, rpc::Code::unknown_method, "rein does not offer that"));
  // A question does not say which call it is about, and all of them have the same person.
  std::unique_lock lock(mutex_);
  const auto call =
      std::ranges::find_if(pending_, [](const auto& one) { return one.second.elicits; });
  const json::Value call_id = call == pending_.end() ? 0 : call->first;
  lock.unlock();
  if (!hand_to(call_id, std::move(request))) post(rpc::result(id, {{"action", "cancel"}}));
}

void McpConnection::post(json::Object message) {
  std::unique_lock lock(mutex_);
  const bool full = posts_.size() == most_posts;
  if (!full) posts_.push_back(std::move(message));
  lock.unlock();
  changed_.notify_all();
  if (full) lose({"floods its output", {}, Cause::unreachable});
}

void McpConnection::carry_posts(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !posts_.empty(); }) && !stop.stop_requested()) {
    const json::Value message = std::move(posts_.front());
    lock.unlock();
    if (auto sent = transport_->send(message, after(patience_), stop);
        !sent && sent.error().cause == Cause::unreachable)
      lose(std::move(sent.error()));
    lock.lock();
    posts_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace rein::mcp
