#pragma once

#include <deque>

#include "base/framing/line_splitter.hpp"
#include "base/json.hpp"
#include "base/limits.hpp"
#include "base/os/fd.hpp"

namespace rein::ipc {

/// A running session answers a query at once, unless its process is suspended.
constexpr Duration reply_timeout = std::chrono::seconds(10);

/// A client's end of a session's socket. One thread may send while another receives.
class SocketClient {
 public:
  explicit SocketClient(os::Fd socket) : socket_(std::move(socket)) {}

  [[nodiscard]] const os::Fd& socket() const { return socket_; }

  /// Fails with the cause `unreachable` if the session has gone.
  Result<> send(const json::Object& frame, const std::stop_token& stop = {}) const;

  /// These return the next frame. They fail with the cause `unreachable` at the end, or
  /// `timed_out`.
  Result<std::string> next_line(Deadline deadline, const std::stop_token& stop);
  Result<json::Value> next(Deadline deadline, const std::stop_token& stop);

  /// Reads once and passes on all complete lines, for a caller that polls. Returns false at the
  /// end.
  bool take_lines(const std::function<void(const std::string&)>& take);

  /// Sends a command and returns its response, or the response's error. Frames that arrive earlier
  /// are dropped. A frame without an `id` gets one.
  Result<json::Value> command(json::Object frame, const std::stop_token& stop = {},
                              Deadline deadline = after(reply_timeout));

  /// Shuts the socket down, which wakes the receiving thread.
  void hang_up() const;

 private:
  bool read();

  os::Fd socket_;
  framing::LineSplitter splitter_{limits::frame + 1};
  std::deque<std::string> lines_;
};

/// Returns the response if it is a success, and otherwise its error.
Result<json::Value> outcome_of(json::Value response);

}  // namespace rein::ipc
