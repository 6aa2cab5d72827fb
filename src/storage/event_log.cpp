#include "storage/event_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "api/frame_line.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rein::storage {
namespace {

constexpr std::string_view header = "{\"type\":\"events\",\"version\":1}\n";
constexpr const char* what = "the session's events";

std::vector<Event> events_in(std::span<const Entry> entries) {
  std::vector<Event> events;
  std::map<std::string, ToolCall> calls;
  for (const Entry& entry : entries) {
    const auto* message = std::get_if<MessagePtr>(&entry);
    if (message == nullptr) continue;
    std::visit(
        Match{[&](const UserMessage& user) {
                if (user.by_user())
                  events.emplace_back(event::UserPromptSubmit{.text = std::string(user.as_typed()),
                                                              .image_count = user.images.size()});
              },
              [&](const AssistantMessage& reply) {
                events.emplace_back(event::UsageReport{reply.model, reply.usage});
                events.emplace_back(event::AssistantText{reply.text});
                events.emplace_back(event::TurnEnd{reply.calls.empty() ? StopReason::end_turn
                                                                       : StopReason::tool_use});
                for (const ToolCall& call : reply.calls) calls[call.id] = call;
              },
              [&](const ToolResult& result) {
                events.emplace_back(event::CallEnded{
                    calls[result.call_id], result.status != Status::blocked, {*message, &result}});
              }},
        **message);
  }
  return events;
}

}  // namespace

std::string event_line(const SessionInfo& session, const Numbered& numbered) {
  json::Object frame = to_frame(session, numbered);
  if (numbered.time != WallTime()) frame["time"] = unix_milliseconds(numbered.time);
  return frame_line(std::move(frame));
}

std::uint64_t sequence_of(std::string_view line) {
  const auto frame = json::parse(line);
  return frame ? json::View(*frame)["sequence"].count() : 0;
}

json::Array EventLog::Page::frames() const {
  json::Array all;
  for (const std::string_view line : split_lines(lines))
    if (auto frame = json::parse(line); frame && json::View(*frame)["sequence"].count() > 0)
      all.push_back(std::move(*frame));
  return all;
}

EventLog::EventLog() : file_(os::memory_file()) { std::ignore = append(header); }

Result<EventLog> EventLog::open(const std::string& path, int flags) {
  os::Fd file = REIN_TRY(os::open_file(path, flags));
  EventLog log(std::move(file), os::size_of(path));
  const json::Value first = json::parse(log.rest_of_line(0)).value_or(nullptr);
  if (const std::size_t version = json::View(first)["version"].count(); version > 1)
    return misuse(
        fmt::format("{} has format version {}, and this rein reads up to 1", path, version),
        "Open it with a newer rein.");
  if (log.bytes_at(0, header.size()) != header)
    return fail(path + " holds no events", {}, Cause::missing);
  return log;
}

Result<EventLog> EventLog::read(const std::string& path) { return open(path, O_RDONLY); }

Result<EventLog> EventLog::reopen(const std::string& path, std::uint64_t last) {
  EventLog log = REIN_TRY(open(path, O_RDWR | O_APPEND));
  const std::uint64_t end = log.end_of(last);
  if (std::exchange(log.size_, end) != end &&
      ftruncate(log.file_.get(), static_cast<off_t>(end)) != 0)
    return os::system_error("repair", path);
  return log;
}

EventLog EventLog::from_entries(const SessionInfo& session, std::span<const Entry> entries,
                                std::uint64_t last) {
  std::vector<Event> events = events_in(entries);
  std::string lines;
  for (std::uint64_t number = 0;
       Event & one : std::span(events).last(std::min<std::size_t>(events.size(), last)))
    lines += event_line(session, {++number, std::move(one)});
  EventLog log;
  std::ignore = log.append(lines);
  return log;
}

Result<> EventLog::keep_at(const std::string& path) {
  os::Fd file = REIN_TRY(os::open_file(path, O_RDWR | O_APPEND | O_CREAT | O_TRUNC));
  REIN_TRY(os::write_all(file.get(), bytes_at(0, size_), path));
  file_ = std::move(file);
  return {};
}

Result<> EventLog::append(std::string_view lines) {
  lseek(file_.get(), 0, SEEK_END);
  if (auto written = os::write_all(file_.get(), lines, what); !written) {
    std::ignore = ftruncate(file_.get(), static_cast<off_t>(size_));
    return written;
  }
  size_ += lines.size();
  return {};
}

std::string EventLog::bytes_at(std::uint64_t offset, std::size_t size) const {
  return os::read_range(file_, what, offset,
                        std::min<std::uint64_t>(size, size_ - std::min(offset, size_)))
      .value_or("");
}

std::string EventLog::rest_of_line(std::uint64_t offset) const {
  for (std::size_t size = limits::kib;; size *= 4) {
    std::string bytes = bytes_at(offset, size);
    if (const std::size_t end = bytes.find('\n'); end != std::string::npos)
      return bytes.erase(end + 1);
    if (bytes.size() < size) return {};
  }
}

std::uint64_t EventLog::end_of(std::uint64_t sequence) const {
  std::uint64_t end = header.size();
  for (std::uint64_t high = size_; end < high;) {
    const std::uint64_t middle = end + (high - end) / 2;
    // Find the first undamaged event that starts at `middle` or later.
    std::uint64_t at = middle - 1 + std::max<std::size_t>(rest_of_line(middle - 1).size(), 1);
    std::string line = rest_of_line(at);
    std::uint64_t found = sequence_of(line);
    while (!line.empty() && found == 0) {
      line = rest_of_line(at += line.size());
      found = sequence_of(line);
    }
    if (found > 0 && found <= sequence)
      end = at + line.size();
    else
      high = middle;
  }
  return end;
}

EventLog::Page EventLog::after(std::uint64_t sequence, std::size_t bytes) const {
  const std::uint64_t start = end_of(sequence);
  std::string lines = bytes_at(start, bytes);
  lines.erase(lines.rfind('\n') + 1);
  // A page holds at least one event, even if that is very long or follows damaged lines.
  for (bool found = std::ranges::any_of(split_lines(lines), sequence_of); !found;) {
    const std::string line = rest_of_line(start + lines.size());
    if (line.empty()) return {};
    lines += line;
    found = sequence_of(line) > 0;
  }
  const bool more = !rest_of_line(start + lines.size()).empty();
  return {std::move(lines), more};
}

EventLog::Page EventLog::before(std::uint64_t sequence, std::size_t count,
                                std::size_t bytes) const {
  const std::uint64_t end = end_of(std::max<std::uint64_t>(sequence, 1) - 1);
  for (std::size_t size = 64 * limits::kib;; size *= 2) {
    // The window may include the header's newline, so that every whole line follows a newline.
    const std::uint64_t start =
        std::max(end - std::min<std::uint64_t>(end, size), header.size() - 1);
    const std::string window = bytes_at(start, end - start);
    if (window.size() < end - start) return {};
    std::size_t first = window.size();
    std::size_t taken = 0;
    for (; taken < count && first > 1; ++taken) {
      const std::size_t line_end = window.rfind('\n', first - 2);
      if (line_end == std::string::npos || (taken > 0 && window.size() - line_end > bytes)) break;
      first = line_end + 1;
    }
    if (taken == count || start < header.size() || (taken > 0 && size >= bytes))
      return {window.substr(first), start + first > header.size()};
  }
}

}  // namespace rein::storage
