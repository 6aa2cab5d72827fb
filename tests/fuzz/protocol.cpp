// Frames from clients and from other sessions, and session files.

#include "api/command_reader.hpp"
#include "api/conversation.hpp"
#include "api/event_reader.hpp"
#include "fuzz.hpp"
#include "storage/session_format.hpp"

namespace rein::fuzz {
namespace {

json::Value as_received(const json::Object& frame) {
  auto value = json::parse(json::dump(frame));
  require(value.has_value(), "a frame that was written can be parsed");
  return std::move(*value);
}

void command_frame(std::string_view input) {
  const json::Value value = json::parse(input).value_or(nullptr);
  const auto command = command_from(value, "by", "token");
  if (!command) return require(is_utf8(command.error().text()), "an error is UTF-8");
  const auto frame = to_frame(*command);
  require(frame.has_value(), "a command that came in a frame can go in one");
  const json::Value sent = as_received(*frame);
  const auto again = command_from(sent, "by", "token");
  require(again && again->index() == command->index(), "a command comes back from its frame");
  // An agent's arguments are anyone's JSON, whose numbers may be rounded on each trip.
  if (json::View(sent)["type"].text() != "agent")
    require(to_frame(*again) == frame, "a command comes back as it was");
}
const Target commands("commands", "api/command_*.cpp", command_frame);

void event_frame(std::string_view input) {
  const json::Value value = json::parse(input).value_or(nullptr);
  const auto event = from_frame(value);
  if (!event) return;
  const auto again = from_frame(as_received(to_frame({}, *event)));
  require(
      again && again->event.index() == event->event.index() && again->sequence == event->sequence,
      "an event comes back from its frame");
}
const Target events("events", "api/event_reader.cpp", event_frame);

void session_file(std::string_view input) {
  const auto read = storage::parse_transcript(input, "file");
  if (!read) return;
  Conversation conversation;
  for (const Entry& entry : read->entries) conversation.apply(entry);
  require(conversation.history_tokens == estimate_tokens(conversation.history),
          "the running estimate is that of the history");

  // As a resumed session does: cut the torn end, and close the calls that were left open.
  std::string file(input.substr(0, read->whole_bytes));
  std::vector<Entry> added{SequenceMark{1}};
  for (const ToolCall& call : conversation.unanswered())
    added.emplace_back(share(ToolResult{.call_id = call.id}));
  std::uint64_t id = read->highest_id;
  for (std::uint64_t parent = read->last_id; const Entry& entry : added) {
    file += storage::entry_line(entry, ++id, parent, "");
    parent = id;
    conversation.apply(entry);
  }
  require(conversation.unanswered().empty(), "every open call can be closed");
  const auto again = storage::parse_transcript(file, "file");
  require(again && again->entries.size() == read->entries.size() + added.size(),
          "a file that can be read can be continued");
}
const Target session("session", "storage/session_format.cpp", session_file);

}  // namespace
}  // namespace rein::fuzz
