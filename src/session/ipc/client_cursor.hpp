#pragma once

#include "api/rpc_dispatcher.hpp"
#include "base/framing/line_splitter.hpp"
#include "base/limits.hpp"
#include "session/ipc/event_history.hpp"

namespace rein::ipc {

/// One client at a session's socket. It is a cursor into the record, and a small buffer: a client
/// that stops reading costs nothing more, and gets the rest from the record when it reads again.
class ClientCursor {
 public:
  ClientCursor(os::Fd socket, std::uint64_t cursor);

  RpcDispatcher control;
  bool holds = false;  ///< It keeps an idle session from exiting.

  /// What to wait for. While its buffer is full, its commands wait too.
  [[nodiscard]] pollfd awaited() const;

  void read(const std::function<void(json::View)>& take);
  void offer(const EventHistory::Line& line);
  void put(const json::Object& frame);

  /// Its events go on after that one.
  void follow(std::uint64_t after);

  /// It gets summaries, and no events.
  void watch();
  [[nodiscard]] bool watches() const { return watches_; }
  void show_summary(const json::Object& summary);

  /// Writes what the socket takes.
  void flush(const EventHistory& record);

  /// Whether it waits for each event as that comes.
  [[nodiscard]] bool is_eager() const { return !behind_ && !watches_; }
  [[nodiscard]] bool has_more() const { return !gone_ && (behind_ || !out_.empty()); }

  void hang_up() { gone_ = true; }
  [[nodiscard]] bool gone() const { return gone_; }

 private:
  static constexpr std::size_t room = 128 * limits::kib;

  os::Fd socket_;
  framing::LineSplitter lines_{limits::frame};
  std::string out_;
  std::string summary_;  ///< The latest, until there is room for it.
  std::uint64_t cursor_;
  bool behind_ = false;
  bool watches_ = false;
  bool reading_ = true;
  bool gone_ = false;
};

}  // namespace rein::ipc
