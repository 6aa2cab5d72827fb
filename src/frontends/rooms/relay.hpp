#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>

#include "base/net/server_connection.hpp"
#include "base/os/socket.hpp"

namespace rein::rooms {

/// Each frame between the owner and the relay starts with a kind byte and a member's connection id.
namespace envelope {
constexpr char data = 'D';
constexpr char closed = 'X';  ///< The connection has closed, or should be closed.
constexpr std::size_t size = 9;
std::string of(char kind, std::uint64_t connection);
}  // namespace envelope

/// Forwards frames between each room's owner and its members, and serves the room's web page. It
/// has no keys, and no state besides its connections. Each connection has a thread, which writes
/// directly to the other connections.
class Relay {
 public:
  static constexpr std::size_t most_members = 32;

  Relay(os::Fd listener, std::size_t most_rooms);

  /// Waits until no room is open, or until the deadline.
  void await_empty(Deadline deadline);

 private:
  class PeerSocket;
  struct RelayedRoom {
    std::shared_ptr<PeerSocket> owner;
    std::map<std::uint64_t, std::shared_ptr<PeerSocket>> members;
  };

  void serve(const os::Fd& socket, const std::stop_token& stop);
  net::Served<> route(net::ServerConnection& visit, const os::Fd& socket,
                      const std::stop_token& stop);
  net::Served<> host(const std::string& address, const std::shared_ptr<PeerSocket>& line,
                     const std::stop_token& stop);
  net::Served<> join(const std::string& address, const std::shared_ptr<PeerSocket>& line,
                     const std::stop_token& stop);

  const std::size_t most_rooms_;
  std::atomic<std::size_t> buffered_ = 0;
  std::mutex mutex_;
  std::condition_variable emptied_;
  std::map<std::string, std::shared_ptr<RelayedRoom>> rooms_;
  std::uint64_t last_connection_ = 0;
  os::Acceptor acceptor_;
};

}  // namespace rein::rooms
