// What revision 2026-07-28 has instead of the handshake and of requests from the server.

#include <algorithm>

#include "base/text.hpp"
#include "tools/mcp/connection.hpp"

namespace rein::mcp {
namespace {

using namespace std::chrono_literals;
using json::View;

constexpr std::size_t most_rounds = 20;
constexpr Duration pause_between_polls = 250ms;
constexpr Duration longest_subscription = 24h;

}  // namespace

void McpConnection::add_request_metadata(json::Object& params) {
  json::Object metadata{{revision_key, stateless_revision},
                        {"io.modelcontextprotocol/clientInfo", client_info()},
                        {"io.modelcontextprotocol/clientCapabilities", capabilities()}};
  if (const json::Value* earlier = params.if_contains("_meta"))
    json::merge(metadata, View(*earlier).members());
  params["_meta"] = std::move(metadata);
}

Result<json::Value> McpConnection::discover(Duration timeout, const std::stop_token& stop) {
  json::Value greeting = REIN_TRY(exchange("server/discover", {}, {}, timeout, stop));
  if (std::ranges::none_of(View(greeting)["supportedVersions"].items(),
                           [](View one) { return one.text() == stateless_revision; }))
    return fail(fmt::format("does not speak revision {}", stateless_revision));
  stateless_ = true;
  greeting.get_object()["protocolVersion"] = stateless_revision;
  json::Object wanted;
  for (const std::string kind : {"tools", "prompts"})
    if (View(greeting)["capabilities"][kind]["listChanged"].is_true())
      wanted[kind + "ListChanged"] = true;
  if (!wanted.empty())
    subscriber_ = std::jthread(std::bind_front(&McpConnection::subscribe, this, std::move(wanted)));
  return greeting;
}

/// Keeps a request open, on which the server reports changes to its lists.
void McpConnection::subscribe(const json::Object& wanted, const std::stop_token& stop) {
  for (Duration pause = 100ms; !fault(); pause = std::min<Duration>(pause * 2, 60s)) {
    const auto began = Clock::now();
    std::ignore = exchange("subscriptions/listen", {{"notifications", wanted}}, {},
                           longest_subscription, stop);
    if (since(began) > 10s) pause = 100ms;
    if (!sleep_for(pause, stop)) return;
  }
}

/// A server that needs input ends the request, and expects it again with the answers.
Result<json::Value> McpConnection::request_in_rounds(std::string_view method, json::Object params,
                                                     const Caller& caller,
                                                     const std::stop_token& stop) {
  std::set<std::string> refused;
  for (std::size_t round = 0; round < most_rounds; ++round) {
    json::Value result = REIN_TRY(exchange(method, params, caller, timeout_, stop));
    const View view(result);
    const std::string_view type = view["resultType"].text();
    if (type.empty() || type == "complete") {
      if (method == "tools/list") drop_unusable_tools(result);
      return result;
    }
    if (type != "input_required")
      return fail(fmt::format("gave a result of the unknown type `{}`", excerpt(type, 40)));
    params.erase("inputResponses");
    params.erase("requestState");
    if (view["requestState"]) params["requestState"] = view["requestState"].value();
    json::Object answers = REIN_TRY(gather_input(view["inputRequests"], caller, refused, stop));
    if (!answers.empty())
      params["inputResponses"] = std::move(answers);
    else if (!sleep_for(pause_between_polls, stop))
      return cancelled();
  }
  return fail(fmt::format("still wants more input after {} rounds", most_rounds));
}

/// `refused` holds the questions that the user has not answered, so that none is asked again.
Result<json::Object> McpConnection::gather_input(View requests, const Caller& caller,
                                                 std::set<std::string>& refused,
                                                 const std::stop_token& stop) {
  json::Object answers;
  for (const auto& [key, request] : requests.members()) {
    const std::string_view method = View(request)["method"].text();
    if (method == "roots/list") {
      answers[key] = json::Object{{"roots", roots_}};
      continue;
    }
    if (method != "elicitation/create")
      return fail(fmt::format("needs `{}`, which rein does not offer", excerpt(method, 60)));
    const View form = View(request)["params"];
    const std::string question = form["message"].string();
    if (refused.contains(question))
      return fail("needs an answer that the user has not given: " + excerpt(question, 200));
    answers[key] = caller.elicit ? caller.elicit(form, stop) : json::Object{{"action", "cancel"}};
    if (stop.stop_requested()) return cancelled();
    if (View(answers[key])["action"].text() != "accept") refused.insert(question);
  }
  return answers;
}

void McpConnection::drop_unusable_tools(json::Value& page) {
  if (!page.is_object()) return;
  json::Array usable;
  for (const View tool : View(page)["tools"].items()) {
    const Result<> learnt = transport_->learn_tool(tool);
    if (learnt) {
      usable.push_back(tool.value());
      continue;
    }
    std::unique_lock lock(mutex_);
    const bool is_new = dropped_tools_.insert(tool["name"].string()).second;
    lock.unlock();
    if (is_new)
      listener_.warn({fmt::format("has the tool `{}`, which is left out: {}",
                                  excerpt(tool["name"].text(), 70), learnt.error().message)});
  }
  page.get_object()["tools"] = std::move(usable);
}

}  // namespace rein::mcp
