#pragma once

#include <functional>
#include <mutex>
#include <thread>

#include "base/framing/websocket.hpp"
#include "base/net/tls_stream.hpp"
#include "base/os/linux/timer_fd.hpp"

namespace rein::rooms {

/// Each side sends something at this interval. The other side counts missed heartbeats instead of
/// elapsed time, so a machine that was too busy to read does not time out its peer.
constexpr Duration heartbeat = std::chrono::seconds(20);
constexpr int most_silences = 4;

/// The waits between attempts to connect.
class Backoff {
 public:
  /// Returns the next wait. `lasted` is how long the previous connection was up.
  Duration next(Duration lasted);

 private:
  Duration wait_{};
};

/// Called on the connection's thread, with no lock held.
struct RelayListener {
  std::function<void()> connected;
  std::function<void(std::string_view frame)> received;
  std::function<void()> beat;
  std::function<void(const Error&)> lost;
};

/// A WebSocket connection to a relay that reconnects automatically. Thread-safe.
class RelayConnection {
 public:
  RelayConnection(net::Url url, std::string headers, RelayListener listener)
      : url_(std::move(url)), headers_(std::move(headers)), listener_(std::move(listener)) {}

  void start() { thread_ = std::jthread(std::bind_front(&RelayConnection::run, this)); }

  /// Never blocks. While there is no connection, the frame is dropped.
  void send(std::string_view frame) { send(frame, framing::websocket::Opcode::binary); }

  /// Drops the current connection and reconnects.
  void drop();

  /// Stops the thread, so no callback runs after this returns. Waits only briefly for unsent data.
  void stop() { thread_ = {}; }

 private:
  void send(std::string_view payload, framing::websocket::Opcode opcode);
  void run(const std::stop_token& stop);
  Result<std::string> connect(const std::stop_token& stop);
  Error carry(std::string unread, const std::stop_token& stop);
  void hang_up();

  const net::Url url_;
  const std::string headers_;
  const RelayListener listener_;
  os::TimerFd wake_;
  std::mutex mutex_;
  std::unique_ptr<net::TlsStream> duplex_;
  std::string out_;
  bool dropped_ = false;
  std::jthread thread_;
};

}  // namespace rein::rooms
