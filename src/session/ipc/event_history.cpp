#include "session/ipc/event_history.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "api/conversation.hpp"
#include "api/event_reader.hpp"
#include "api/read_only_commands.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "storage/session_file.hpp"

namespace rein::ipc {
namespace {

using json::View;

constexpr std::size_t most_live_bytes = limits::mib;
constexpr std::size_t page_bytes = limits::frame / 2;
constexpr std::size_t usual_page = 500;
constexpr std::string_view ask_key = "ask ";

/// Replaces a room's invitation link, so that reading the log gives no access to the room. Returns
/// nothing if the event holds no invitation.
std::optional<Numbered> without_invitation(const Numbered& next) {
  const auto* response = std::get_if<event::Response>(&next.event);
  if (response == nullptr) return std::nullopt;
  static const RE2 link(R"(^\S+#[\w-]{22}\.[\w-]{22}\.[\w-]{22}\n)");
  if (!RE2::PartialMatch(response->result.text, link)) return std::nullopt;
  Numbered kept = next;
  std::get<event::Response>(kept.event).result.text = "An invitation was made. It is not stored.";
  return kept;
}

Result<storage::EventLog> rebuild_log(const std::string& session_path) {
  const storage::StoredSession transcript = REIN_TRY(storage::read_session_file(session_path));
  Conversation conversation;
  for (const Entry& entry : transcript.entries) conversation.apply(entry);
  return storage::EventLog::from_entries({transcript.header.id, transcript.header.cwd},
                                         transcript.entries, conversation.sequence);
}

}  // namespace

Result<storage::EventLog> stored_events(const std::string& session_path) {
  auto log = storage::EventLog::read(storage::events_file(session_path));
  return log || log.error().cause != Cause::missing ? std::move(log) : rebuild_log(session_path);
}

Result<json::Object> replay_from(const storage::EventLog& log, View frame) {
  const std::size_t after = REIN_TRY(position(frame, "after"));
  const std::size_t before = REIN_TRY(position(frame, "before"));
  const std::size_t last = REIN_TRY(position(frame, "last"));
  const storage::EventLog::Page page =
      frame["before"] || frame["last"] ? log.before(frame["before"] ? before : UINT64_MAX,
                                                    frame["last"] ? last : usual_page, page_bytes)
                                       : log.after(after, page_bytes);
  return json::Object{{"events", page.frames()}, {"more", page.more}, {"complete", true}};
}

EventHistory::EventHistory(SessionInfo session, std::string session_path, std::uint64_t last)
    : session_(std::move(session)), session_path_(std::move(session_path)), latest_(last) {
  if (session_path_.empty()) lost_ = last;
  if (session_path_.empty() || !os::exists(session_path_)) return;
  auto log = storage::EventLog::reopen(storage::events_file(session_path_), last);
  on_disk_ = log.has_value();
  if (!log) {
    const bool replaceable = log.error().cause == Cause::missing;
    lost_ = last;
    log = rebuild_log(session_path_);
    if (!replaceable) session_path_.clear();
  }
  if (log) log_ = std::move(*log);
}

std::vector<EventHistory::LoggedEvent> EventHistory::add(const std::deque<Numbered>& events) {
  std::vector<LoggedEvent> lines;
  std::string to_store;
  for (const Numbered& next : events) {
    note(next, lines.emplace_back(next.sequence, storage::event_line(session_, next)));
    if (const auto kept = without_invitation(next))
      to_store += storage::event_line(session_, *kept);
    else if (!is_live(next.event))
      to_store += lines.back().text;
    latest_ = next.sequence;
  }
  if (to_store.empty()) return lines;
  // The log is written to disk only once the session file exists.
  if (!on_disk_ && !session_path_.empty() && os::size_of(session_path_) > 0)
    on_disk_ = log_.keep_at(storage::events_file(session_path_)).has_value();
  if (!log_.append(to_store)) lost_ = latest_;
  return lines;
}

void EventHistory::note(const Numbered& next, const LoggedEvent& line) {
  const std::string_view name = name_of(next.event);
  if (is_live(next.event)) {
    live_bytes_ += live_.emplace_back(line).text.size();
    for (; live_bytes_ > most_live_bytes; live_.pop_front())
      live_bytes_ -= live_.front().text.size();
  } else if (is_among(name, "turn_start assistant_message run_end")) {
    live_.clear();
    live_bytes_ = 0;
  }
  const auto replace = [&](std::string key, bool holds) {
    std::erase_if(standing_, [&](const auto& one) { return one.first == key; });
    if (holds) standing_.emplace_back(std::move(key), line.text);
  };
  if (is_among(name, "state commands panel")) replace(std::string(name), true);
  if (const auto* ask = std::get_if<event::Ask>(&next.event))
    replace(std::string(ask_key) + ask->id, true);
  if (const auto* resolved = std::get_if<event::AskResolved>(&next.event))
    replace(std::string(ask_key) + resolved->answer.ask_id, false);
  if (prompts_) prompts_->see(next);
}

bool EventHistory::catch_up(std::uint64_t& cursor, std::size_t bytes, std::string& out) const {
  auto live = std::ranges::upper_bound(live_, cursor, {}, &LoggedEvent::sequence);
  const auto live_before = [&](std::uint64_t sequence) {
    for (; live != live_.end() && live->sequence < sequence; ++live) out += live->text;
  };
  const storage::EventLog::Page page = log_.after(cursor, bytes);
  const std::uint64_t from = cursor;
  for (const std::string_view line : split_lines(page.lines)) {
    const std::uint64_t sequence = storage::sequence_of(line);
    if (sequence <= cursor) continue;
    live_before(cursor = sequence);
    out.append(line).append("\n");
  }
  if (page.more && cursor > from) return false;
  live_before(UINT64_MAX);
  cursor = latest_;
  return true;
}

Result<json::Object> EventHistory::replay(View frame) const {
  json::Object out = REIN_TRY(replay_from(log_, frame));
  out["complete"] = complete(frame["after"].count());
  if (!frame["last"] || frame["before"]) return out;
  json::Array& standing = out["standing"].emplace_array();
  for (const auto& [key, line] : standing_) standing.push_back(json::parse(line).value_or(nullptr));
  return out;
}

json::Array EventHistory::asks() const {
  json::Array all;
  for (const auto& [key, line] : standing_)
    if (key.starts_with(ask_key)) all.push_back(json::parse(line).value_or(nullptr));
  return all;
}

void EventHistory::load_prompts() {
  prompts_.emplace();
  std::uint64_t cursor = 0;
  for (bool done = false; !done;) {
    std::string lines;
    done = catch_up(cursor, 256 * limits::kib, lines);
    for (const std::string_view line : split_lines(lines))
      if (const auto next = from_frame(json::parse(line).value_or(nullptr))) prompts_->see(*next);
  }
}

std::optional<std::uint64_t> EventHistory::find_prompt(std::string_view command_id,
                                                       std::string_view text) {
  if (!prompts_) load_prompts();
  return prompts_->find(command_id, text);
}

}  // namespace rein::ipc
