#pragma once

#include <sys/socket.h>

#include <atomic>
#include <functional>
#include <list>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "base/os/fd.hpp"

namespace rein::os {

Result<std::pair<Fd, Fd>> socket_pair();

struct Address {
  sockaddr_storage storage{};
  socklen_t size = 0;

  /// Whether the address leads back to this machine.
  [[nodiscard]] bool is_loopback() const;

  /// Whether the address is link-local, which is where clouds serve a machine's credentials.
  [[nodiscard]] bool is_link_local() const;
};

bool is_address_literal(const std::string& host);
Result<std::vector<Address>> look_up(const std::string& host, int port,
                                     const std::stop_token& stop);

/// Connects to the first address that answers.
Result<Fd> connect_to(std::span<const Address> addresses, const std::stop_token& stop);

/// Tries IPv4 and then IPv6, since a server for `localhost` may use either.
Result<Fd> connect_to_loopback(int port);

/// Port 0 picks a free one.
Result<Fd> listen_on_loopback(int port);
/// `host` is an address, not a name.
Result<Fd> listen_on(const std::string& host, int port);
int port_of(const Fd& socket);

/// The TCP ports that accept connections from this network namespace's loopback interface.
std::set<int> listening_ports();

/// Sends what the socket takes without blocking, and removes it from `bytes`. Returns false if the
/// peer has gone.
bool send_some(const Fd& socket, std::string& bytes);

/// Sets TCP_NODELAY, so that small writes are not delayed.
void send_at_once(const Fd& socket);

/// Returns false if the peer has gone, or the wait was cut short.
bool send_all(const Fd& socket, std::string_view bytes, Poller& poller, Deadline deadline = never);

/// Appends one read. Returns false at the end of the stream, or if the wait was cut short.
bool receive_more(const Fd& socket, std::string& into, Poller& poller, Deadline deadline = never);

/// Copies both ways until both have ended, but no more than `most_from_client` bytes that way.
void relay(const Fd& client, const Fd& server, const std::stop_token& stop,
           std::size_t most_from_client = SIZE_MAX);

/// Serves each connection on a thread of its own, until it is destroyed.
class Acceptor {
 public:
  using Serve = std::function<void(const Fd&, const std::stop_token&)>;
  /// While `most` connections are open, further ones are closed at once.
  Acceptor(Fd listener, Serve serve, std::size_t most = 256);

 private:
  struct Connection {
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  void accept_all(const std::stop_token& stop);

  Fd listener_;
  Serve serve_;
  std::size_t most_;
  std::list<Connection> connections_;
  std::jthread thread_;
};

}  // namespace rein::os
