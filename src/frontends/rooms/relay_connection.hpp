#pragma once

#include <functional>
#include <mutex>
#include <thread>

#include "base/framing/websocket.hpp"
#include "base/net/tls_stream.hpp"
#include "base/os/linux/timer_fd.hpp"

namespace rein::rooms {

/// Each side says something this often. The other counts such silences, and does not go by the
/// clock: a machine that was too busy to read has missed nothing.
constexpr Duration heartbeat = std::chrono::seconds(20);
constexpr int most_silences = 4;

/// The waits between attempts to connect.
class Backoff {
 public:
  /// `lasted` is how long the connection that has ended was up.
  Duration next(Duration lasted);

 private:
  Duration wait_{};
};

/// A WebSocket to a relay, which connects again for as long as it lives. Safe to use from any
/// thread.
class RelayConnection {
 public:
  /// Called on its thread, with no lock held.
  struct Listener {
    std::function<void()> connected;
    std::function<void(std::string_view frame)> received;
    std::function<void()> beat;
    std::function<void(const Error&)> lost;
  };

  RelayConnection(net::Url url, std::string headers, Listener listener)
      : url_(std::move(url)), headers_(std::move(headers)), listener_(std::move(listener)) {}

  void start() { thread_ = std::jthread(std::bind_front(&RelayConnection::run, this)); }

  /// Never waits. While there is no connection, the frame is dropped.
  void send(std::string_view frame) { send(frame, framing::websocket::Opcode::binary); }

  /// Ends this connection, for another.
  void drop();

  /// Returns when no listener is called any more. It does not wait long for what is left to send.
  void stop() { thread_ = {}; }

 private:
  void send(std::string_view payload, framing::websocket::Opcode opcode);
  void run(const std::stop_token& stop);
  Result<std::string> connect(const std::stop_token& stop);
  Error carry(std::string unread, const std::stop_token& stop);
  void hang_up();

  const net::Url url_;
  const std::string headers_;
  const Listener listener_;
  os::TimerFd wake_;
  std::mutex mutex_;
  std::unique_ptr<net::TlsStream> duplex_;
  std::string out_;
  bool dropped_ = false;
  std::jthread thread_;
};

}  // namespace rein::rooms
