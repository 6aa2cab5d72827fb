#include "session/ipc/client_cursor.hpp"

#include "api/frame_line.hpp"
#include "base/os/socket.hpp"

namespace rein::ipc {

ClientCursor::ClientCursor(os::Fd socket, std::uint64_t cursor)
    : control("socket", [this](const json::Object& frame) { put(frame); }),
      socket_(std::move(socket)),
      cursor_(cursor) {}

pollfd ClientCursor::awaited() const {
  const bool takes_more = reading_ && out_.size() < 4 * room;
  return {socket_.get(), static_cast<short>((takes_more ? POLLIN : 0) | (has_more() ? POLLOUT : 0)),
          0};
}

void ClientCursor::read(const std::function<void(json::View)>& take) {
  const auto take_line = [&](std::optional<std::string_view> line) {
    // One read may hold a thousand queries, each with a large response.
    if (out_.size() > limits::queued_bytes) return hang_up();
    if (const auto frame = control.read(line)) take(*frame);
  };
  if (os::read_some(socket_.get(), [&](std::string_view bytes) { lines_.feed(bytes, take_line); }))
    return;
  lines_.finish(take_line);
  reading_ = false;  // The client may still be reading events.
}

void ClientCursor::put(const json::Object& frame) {
  if (out_.size() > limits::queued_bytes) return hang_up();
  out_ += frame_line(frame);
}

void ClientCursor::offer(const EventHistory::LoggedEvent& line) {
  if (!is_eager()) return;
  behind_ = out_.size() >= room;
  if (behind_) return;
  out_ += line.text;
  cursor_ = line.sequence;
}

void ClientCursor::follow(std::uint64_t after) {
  cursor_ = after;
  behind_ = true;
  watches_ = false;
}

void ClientCursor::watch() {
  behind_ = false;
  watches_ = true;
}

void ClientCursor::show_summary(const json::Object& summary) {
  json::Object frame{{"type", "summary"}};
  json::merge(frame, summary);
  summary_ = frame_line(std::move(frame));
}

void ClientCursor::flush(const EventHistory& record) {
  // Limit the rounds, so that one fast reader of a long history does not starve the others.
  for (int round = 0; round < 4 && !gone_; ++round) {
    if (out_.empty()) out_ = std::exchange(summary_, {});
    if (out_.empty() && behind_) behind_ = !record.catch_up(cursor_, room, out_);
    if (out_.empty()) break;
    if (!os::send_some(socket_, out_)) {
      out_.clear();  // The client gets no more output, but its last commands still run.
      behind_ = false;
    }
    if (!out_.empty()) break;
  }
  if (out_.empty()) out_ = std::exchange(summary_, {});
}

}  // namespace rein::ipc
