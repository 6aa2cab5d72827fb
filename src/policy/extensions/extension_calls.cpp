#include "base/combined_stop_token.hpp"
#include "base/random_id.hpp"
#include "policy/extensions/extension.hpp"
#include "policy/extensions/zot_arguments.hpp"

namespace rein::extensions {
namespace {

using namespace std::chrono_literals;
using json::View;

constexpr Duration call_timeout = 60s;
constexpr std::size_t most_calls = 64;

}  // namespace

std::shared_ptr<void> Extension::tool_runs() {
  ++tools_running_;
  return {nullptr, [this](void*) { --tools_running_; }};
}

Result<> Extension::call_tool(View frame) {
  const std::string id = frame["id"].string();
  const StartedCall call{frame["name"].string(), random_id(8)};
  if (const std::scoped_lock lock(mutex_); id.empty() || !calls_.emplace(id, call).second)
    return fail("the call needs an `id` that is not in use");
  process_.at(after(call_timeout), [stop = call.stop] { stop.request_stop(); });
  if (const auto started = start_call(frame, call); !started)
    answer_call(id, std::unexpected(started.error()));
  return {};
}

Result<> Extension::start_call(View frame, const StartedCall& call) {
  if (!profile()->call_tool)
    return fail("`call_tool` needs the capability of that name in `hello`");
  if (const std::scoped_lock lock(mutex_); calls_.size() > most_calls)
    return fail(fmt::format("{} calls are under way already", most_calls));
  // The session's thread is busy in the parent tool, so that tool has to make the call.
  if (const std::string_view parent = frame["parent_id"].text(); !parent.empty()) {
    if (process_.deliver(parent, frame.value())) return {};
    return fail("`parent_id` names no `tool_call` that is under way");
  }
  if (tools_running_ > 0) return fail("a call from within a tool needs its `parent_id`");
  command::Request request{REIN_TRY(call_from(name(), frame["name"], frame["args"]))};
  request.id = {.token = call.token, .name = "call"};
  request.withdrawn = call.stop.get_token();
  return bridge_.send(std::move(request));
}

void Extension::call_within(View frame, const ToolContext& context) {
  const std::string id = frame["id"].string();
  std::unique_lock lock(mutex_);
  const auto found = calls_.find(id);
  if (found == calls_.end()) return;
  const std::stop_token withdrawn = found->second.stop.get_token();
  lock.unlock();
  auto call = call_from(name(), frame["name"], frame["args"]);
  if (!call) return answer_call(id, std::unexpected(call.error()));
  answer_call(id,
              context.call(std::move(*call), CombinedStopToken(context.stop, withdrawn).token()));
}

void Extension::answer_call(const std::string& id,
                            const Result<std::shared_ptr<const ToolResult>>& outcome) {
  std::unique_lock lock(mutex_);
  const auto call = calls_.extract(id);
  lock.unlock();
  if (!call) return;
  json::Object frame{{"type", "tool_result"}, {"id", id}, {"name", call.mapped().name}};
  json::merge(frame, outcome
                         ? observed(**outcome)
                         : observed({.status = Status::failed, .text = outcome.error().text()}));
  process_.send(std::move(frame));
}

Result<> Extension::call_tool_cancel(View frame) {
  std::unique_lock lock(mutex_);
  const auto found = calls_.find(frame["id"].string());
  if (found == calls_.end()) return {};
  const std::stop_source stop = found->second.stop;
  lock.unlock();
  stop.request_stop();
  return {};
}

void Extension::withdraw_calls() {
  std::unique_lock lock(mutex_);
  const auto all = std::exchange(calls_, {});
  lock.unlock();
  for (const auto& [id, call] : all) call.stop.request_stop();
}

void Extension::see(const Event& event) {
  control_.see(event);
  const auto* response = std::get_if<event::Response>(&event);
  if (response == nullptr || response->id.name != "call") return;
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find(calls_, response->id.token,
                                       [](const auto& one) { return one.second.token; });
  if (found == calls_.end()) return;
  const std::string id = found->first;
  lock.unlock();
  if (response->result.tool_result)
    answer_call(id, response->result.tool_result);
  else
    answer_call(id, std::unexpected(response->error));
}

}  // namespace rein::extensions
