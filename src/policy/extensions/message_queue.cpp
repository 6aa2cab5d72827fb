#include "policy/extensions/message_queue.hpp"

#include <algorithm>

#include "api/frame_line.hpp"

namespace rein::extensions {
namespace {

/// A text of this size still fits in a frame if every byte is escaped.
constexpr std::size_t longest_delta = 512 * limits::kib;

/// Small frames are batched, up to the size of an atomic pipe write.
constexpr std::size_t one_write = 4096;

std::string_view text_at(const json::Object& frame, std::string_view key) {
  const json::Value* value = frame.if_contains(key);
  return value != nullptr ? json::View(*value).text() : "";
}

std::size_t size_of(const QueuedMessage& queued) {
  return queued.line ? queued.line->size() : text_at(queued.delta, "text").size();
}

}  // namespace

bool MessageQueue::merge(json::Object& delta) {
  if (waiting_.empty() || waiting_.back().line) return false;
  json::Object& last = waiting_.back().delta;
  const auto same = [&](const char* key) { return text_at(last, key) == text_at(delta, key); };
  if (!same("event") || !same("tool_id") ||
      text_at(last, "text").size() + text_at(delta, "text").size() > longest_delta)
    return false;
  // The merged frame takes the newer frame's sequence numbers.
  for (auto& member : delta)
    if (member.key() == "text")
      last["text"].get_string().append(member.value().get_string());
    else
      last[member.key()] = std::move(member.value());
  return true;
}

bool MessageQueue::push(QueuedMessage queued) {
  const std::size_t size = size_of(queued);
  if (bytes_ + size > most_bytes_) return false;
  if (queued.line || !merge(queued.delta)) {
    if (waiting_.size() == limits::event_backlog) return false;
    waiting_.push_back(std::move(queued));
  }
  bytes_ += size;
  return true;
}

std::string_view MessageQueue::next() {
  if (sent_ == in_flight_.size()) {
    in_flight_ = std::string();
    sent_ = 0;
    taken_before_ = taken_;
    for (; !waiting_.empty() && in_flight_.size() < one_write; waiting_.pop_front(), ++taken_) {
      QueuedMessage& queued = waiting_.front();
      bytes_ -= size_of(queued);
      in_flight_ += queued.line ? *queued.line : frame_line(std::move(queued.delta));
    }
  }
  return std::string_view(in_flight_).substr(sent_);
}

}  // namespace rein::extensions
