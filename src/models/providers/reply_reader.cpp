#include "models/providers/reply_reader.hpp"

#include <algorithm>
#include <array>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "models/providers/server_errors.hpp"

namespace rein::providers {
namespace {

bool is_error(std::string_view name, json::View data) {
  return name == "error" || data["error"] || data.first()["error"] ||
         data["type"].text() == "error" || data["object"].text() == "error";
}

/// Counts the bytes of tool call arguments in a frame, under the keys that the APIs use for them.
std::size_t bytes_of_pieces(json::View value) {
  std::size_t bytes = 0;
  for (const json::View item : value.items()) bytes += bytes_of_pieces(item);
  for (const auto& [key, member] : value.members())
    bytes += member.is_string() && is_among(key, "arguments partial_json delta")
                 ? member.get_string().size()
                 : bytes_of_pieces(member);
  return bytes;
}

/// Whether `text` starts like an event stream. A prefix is enough, because a stream may be cut off
/// within its first line.
bool opens_like_stream(std::string_view text) {
  constexpr std::array<std::string_view, 5> starts{":", "data:", "event:", "id:", "retry:"};
  return std::ranges::any_of(starts, [&](std::string_view start) {
    return text.starts_with(start) || start.starts_with(text);
  });
}

/// Whether a call's arguments were cut off. They are never repaired: that could write half a file.
bool has_cut_call(const Reply& reply) {
  const auto& calls = reply.message.calls;
  if (reply.stop == StopReason::length && !calls.empty() && trim(calls.back().arguments).empty())
    return true;
  return std::ranges::any_of(calls, [](const ToolCall& call) {
    return !parse_arguments(call) && json::is_cut_short(call.arguments);
  });
}

/// A server that does not know the model's template leaves its reasoning at the start of the text.
void move_leading_thought(AssistantMessage& message) {
  constexpr std::string_view open = "<think>";
  constexpr std::string_view close = "</think>";
  const std::string_view text = trim(message.text);
  const auto end = text.find(close);
  if (!text.starts_with(open) || end == std::string_view::npos) return;
  message.reasoning += trim(text.substr(open.size(), end - open.size()));
  message.text = std::string(trim(text.substr(end + close.size())));
}

}  // namespace

bool ReplyReader::feed(std::string_view bytes) {
  opening_ += bytes.substr(0, 200 - opening_.size());
  std::vector<framing::StreamEvent> frames;
  parser_.feed(bytes, frames);
  take(frames);
  if (!failure_ && size() > limits::model_reply)
    failure_ = {.error = {.message = "the reply is larger than the limit of 16 MiB",
                          .hint = "Bound it with `max_tokens` under `sampling`."}};
  return !failure_;
}

std::size_t ReplyReader::size() const {
  const AssistantMessage& message = draft_.reply.message;
  return std::max(message.text.size() + message.reasoning.size() + other_bytes_, parser_.pending());
}

void ReplyReader::take(const std::vector<framing::StreamEvent>& frames) {
  for (const framing::StreamEvent& frame : frames) {
    if (failure_) return;
    if (auto taken = take(frame); !taken) failure_ = std::move(taken.error());
  }
}

ModelResult<void> ReplyReader::take(const framing::StreamEvent& frame) {
  const std::string_view data = trim(frame.data);
  if (data.empty() || frame.name == "ping") return {};
  ++frames_;
  if (data == "[DONE]") {
    draft_.closed = true;
    return {};
  }
  const auto parsed = json::parse(data);
  if (parsed && is_error(frame.name, *parsed)) return std::unexpected(stream_failure(*parsed));
  if (parsed) return decode(*parsed, data.size());
  if (frame.name == "error") return std::unexpected(stream_failure(json::Value(data)));
  // Fail on a garbled frame, because skipping it could drop a piece from the middle of a file.
  if (!data.contains('\n'))
    return transient(
        fmt::format("the reply is garbled: {}: {}", parsed.error().message, excerpt(data, 120)));
  // Events that lack the blank line between them arrive joined.
  for (const std::string_view line : split_lines(data))
    REIN_TRY(take(framing::StreamEvent{.data = std::string(line)}));
  return {};
}

ModelResult<void> ReplyReader::decode(json::View frame, std::size_t bytes) {
  const AssistantMessage& message = draft_.reply.message;
  const std::size_t before = message.text.size() + message.reasoning.size();
  REIN_TRY(decoder_->take(frame, draft_));
  const std::size_t said = message.text.size() + message.reasoning.size() - before;
  // The decoder holds the tool calls, so count their size here. A frame without text may carry
  // other data, so it counts as at least its size minus the typical framing overhead.
  constexpr std::size_t wrapping = 400;
  const std::size_t least = said > 0 ? said : std::max(bytes, wrapping + 4) - wrapping;
  other_bytes_ += std::max(bytes_of_pieces(frame), least) - said;
  return {};
}

ModelResult<Reply> ReplyReader::finish() {
  std::vector<framing::StreamEvent> frames;
  parser_.finish(frames);
  take(frames);
  if (failure_) return std::unexpected(*failure_);
  if (frames_ == 0 && !opens_like_stream(trim(opening_)))
    return std::unexpected(
        ModelError{.error = {.message = fmt::format("the server sent no model's reply, but: {}",
                                                    excerpt(opening_, 120)),
                             .hint = "Check --base-url and --provider."}});
  if (!draft_.finished && !draft_.closed) return transient("the reply broke off before its end");

  decoder_->finish(draft_);
  Reply reply = std::move(draft_.reply);
  move_leading_thought(reply.message);
  return without_cut_calls(std::move(reply));
}

Reply without_cut_calls(Reply reply) {
  reply.call_cut = has_cut_call(reply);
  if (reply.call_cut || reply.stop == StopReason::error) {
    reply.message.calls.clear();
    if (reply.stop != StopReason::length) reply.stop = StopReason::error;
  }
  if (!reply.malformed.empty()) reply.message.calls.clear();
  if (!reply.message.calls.empty()) reply.stop = StopReason::tool_use;
  return reply;
}

}  // namespace rein::providers
