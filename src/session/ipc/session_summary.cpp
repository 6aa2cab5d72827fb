#include "session/ipc/session_summary.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rein::ipc {
namespace {

constexpr std::size_t longest_title = 200;

bool is_working(const Overview& now) {
  return now.state.busy || std::ranges::any_of(now.agents, [](const AgentSummary& one) {
           return is_among(one.state, "waiting running");
         });
}

}  // namespace

SessionSummary::SessionSummary(std::string_view title, const Usage& used_earlier)
    : title_(excerpt(title, longest_title)), used_earlier_(used_earlier) {}

bool SessionSummary::see(const Numbered& next) {
  if (const auto* prompt = std::get_if<event::UserPromptSubmit>(&next.event);
      prompt != nullptr && title_.empty())
    title_ = excerpt(prompt->text, longest_title);
  if (const auto* state = std::get_if<event::State>(&next.event)) state_ = *state;
  if (const auto* end = std::get_if<event::RunEnd>(&next.event)) {
    last_run_ = end->status;
    last_error_ = excerpt(end->why.text(), 1000);
  }
  const std::string_view name = name_of(next.event);
  // Few events update the time, so that listings are not reordered at each step.
  if (is_among(name, "user_prompt_submit ask run_end")) updated_ = next.time;
  return is_among(
      name, "user_prompt_submit state usage ask ask_resolved subagent_start subagent_stop run_end");
}

bool SessionSummary::is_idle(const Overview& now) const {
  return now.asks.empty() && !is_working(now) && last_run_ != RunStatus::failed;
}

json::Object SessionSummary::describe(const Overview& now, json::Array asks) const {
  const char* state = last_run_ == RunStatus::failed ? "failed" : "idle";
  if (is_working(now)) state = "working";
  if (!asks.empty()) state = "waiting";
  json::Object out{{"state", state},
                   {"title", title_},
                   {"model", now.state.model},
                   {"mode", name_of(now.state.mode)},
                   {"planning", now.state.planning},
                   {"updated", unix_milliseconds(updated_)},
                   {"asks", std::move(asks)}};
  json::merge(out, to_json(Usage(used_earlier_) += now.usage));
  if (last_run_) out["last_run"] = name_of(*last_run_);
  json::set_if(out, "last_error", last_error_);
  return out;
}

json::Object summary_in(json::View frame) {
  json::Object summary;
  for (const auto& [key, value] : frame.members())
    if (!is_among(key, "type id ok")) summary[key] = value;
  return summary;
}

bool comes_first(json::View a, json::View b) {
  const auto rank = [](json::View one) {
    return std::pair(one["state"].text() == "waiting", one["updated"].count());
  };
  return rank(a) > rank(b);
}

}  // namespace rein::ipc
