#pragma once

#include "api/rpc_dispatcher.hpp"
#include "base/framing/line_splitter.hpp"
#include "base/limits.hpp"
#include "session/ipc/event_history.hpp"

namespace rein::ipc {

/// One client of a session's socket: a cursor into the event history and a small output buffer. A
/// client that stops reading uses no more memory, and catches up from the history later.
class ClientCursor {
 public:
  ClientCursor(os::Fd socket, std::uint64_t cursor);

  RpcDispatcher control;
  bool holds = false;  ///< This client keeps an idle session from exiting.

  /// The poll events to wait for. While the output buffer is full, no commands are read.
  [[nodiscard]] pollfd awaited() const;

  void read(const std::function<void(json::View)>& take);
  void offer(const EventHistory::LoggedEvent& line);
  void put(const json::Object& frame);

  /// Sends the events that follow the sequence number `after`.
  void follow(std::uint64_t after);

  /// Switches the client from events to summaries.
  void watch();
  [[nodiscard]] bool watches() const { return watches_; }
  void show_summary(const json::Object& summary);

  /// Writes as much as the socket accepts.
  void flush(const EventHistory& record);

  /// Whether the client is caught up, and gets each event as it happens.
  [[nodiscard]] bool is_eager() const { return !behind_ && !watches_; }
  [[nodiscard]] bool has_more() const { return !gone_ && (behind_ || !out_.empty()); }

  void hang_up() { gone_ = true; }
  [[nodiscard]] bool gone() const { return gone_; }

 private:
  static constexpr std::size_t room = 128 * limits::kib;

  os::Fd socket_;
  framing::LineSplitter lines_{limits::frame};
  std::string out_;
  std::string summary_;  ///< The latest summary, held until there is room to send it.
  std::uint64_t cursor_;
  bool behind_ = false;
  bool watches_ = false;
  bool reading_ = true;
  bool gone_ = false;
};

}  // namespace rein::ipc
