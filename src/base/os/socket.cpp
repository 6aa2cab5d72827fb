#include "base/os/socket.hpp"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <re2/re2.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/abandonable_task.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"

namespace rein::os {
namespace {

constexpr Duration connect_timeout = std::chrono::seconds(20);

const in6_addr& v6_of(const Address& address) {
  return reinterpret_cast<const sockaddr_in6&>(address.storage).sin6_addr;
}

/// Returns the IPv4 address, also of an IPv4-mapped IPv6 address.
std::optional<std::uint32_t> v4_of(const Address& address) {
  if (address.storage.ss_family == AF_INET)
    return ntohl(reinterpret_cast<const sockaddr_in&>(address.storage).sin_addr.s_addr);
  if (IN6_IS_ADDR_V4MAPPED(&v6_of(address))) return ntohl(v6_of(address).s6_addr32[3]);
  return std::nullopt;
}

Result<std::vector<Address>> addresses_of(const std::string& host, int port, int flags) {
  const addrinfo hints{.ai_flags = flags, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found))
    return fail(fmt::format("cannot resolve {}: {}", host, gai_strerror(code)));
  std::vector<Address> all;
  for (const addrinfo* one = found; one != nullptr; one = one->ai_next)
    std::memcpy(&all.emplace_back(Address{.size = one->ai_addrlen}).storage, one->ai_addr,
                one->ai_addrlen);
  freeaddrinfo(found);
  return all;
}

/// One direction of a relay.
struct Flow {
  const Fd& from;
  const Fd& to;
  std::size_t room;
  std::string held;
  bool ended = false;

  /// Returns false if the connection broke.
  bool advance() {
    if (held.empty() && !ended) {
      held.resize(64 * limits::kib);
      const ssize_t got = recv(from.get(), held.data(), held.size(), MSG_DONTWAIT);
      if (got < 0 && errno != EAGAIN) return false;
      held.resize(std::min<std::size_t>(std::max<ssize_t>(got, 0), room));
      room -= held.size();
      ended = got == 0;
      if (ended) shutdown(to.get(), SHUT_WR);
    }
    return held.empty() || send_some(to, held);
  }

  [[nodiscard]] pollfd awaited() const {
    return held.empty() ? pollfd{ended ? -1 : from.get(), POLLIN, 0} : pollfd{to.get(), POLLOUT, 0};
  }
};

}  // namespace

Result<std::pair<Fd, Fd>> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return system_error("create", "a socket");
  return std::pair(Fd(ends[0]), Fd(ends[1]));
}

bool Address::is_loopback() const {
  if (const auto v4 = v4_of(*this)) return *v4 >> 24U == 127 || *v4 >> 24U == 0;
  return IN6_IS_ADDR_LOOPBACK(&v6_of(*this)) || IN6_IS_ADDR_UNSPECIFIED(&v6_of(*this));
}

bool Address::is_link_local() const {
  if (const auto v4 = v4_of(*this)) return *v4 >> 16U == 0xA9FEU;
  return IN6_IS_ADDR_LINKLOCAL(&v6_of(*this));
}

bool is_address_literal(const std::string& host) {
  in6_addr any{};
  return inet_pton(AF_INET, host.c_str(), &any) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &any) == 1;
}

Result<std::vector<Address>> look_up(const std::string& host, int port,
                                     const std::stop_token& stop) {
  return abandonable([host, port] { return addresses_of(host, port, 0); }, after(connect_timeout),
                     stop)
      .value_or(fail(fmt::format("cannot resolve {} in time", host)));
}

Result<Fd> connect_to(std::span<const Address> addresses, const std::stop_token& stop) {
  Poller poller(stop);
  int code = EHOSTUNREACH;
  for (const Address& address : addresses) {
    Fd link(socket(address.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    socklen_t size = sizeof code;
    if (connect(link.get(), reinterpret_cast<const sockaddr*>(&address.storage), address.size) !=
            0 &&
        errno != EINPROGRESS)
      code = errno;
    else if (poller.wait(link.get(), POLLOUT, after(connect_timeout)) != Poller::Outcome::ready)
      code = ETIMEDOUT;
    else if (getsockopt(link.get(), SOL_SOCKET, SO_ERROR, &code, &size) == 0 && code == 0)
      return link;
  }
  return system_error("connect to", "the server", code);
}

Result<Fd> connect_to_loopback(int port) {
  std::vector<Address> both;
  for (const char* host : {"127.0.0.1", "::1"})
    if (const auto found = addresses_of(host, port, AI_NUMERICHOST)) both.push_back(found->front());
  return connect_to(both, {});
}

Result<Fd> listen_on_loopback(int port) { return listen_on("127.0.0.1", port); }

Result<Fd> listen_on(const std::string& host, int port) {
  const Address address = REIN_TRY(addresses_of(host, port, AI_NUMERICHOST)).front();
  Fd listener(socket(address.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int on = 1;
  setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (bind(listener.get(), reinterpret_cast<const sockaddr*>(&address.storage), address.size) !=
          0 ||
      listen(listener.get(), SOMAXCONN) != 0)
    return system_error("listen on", fmt::format("port {}", port));
  return listener;
}

int port_of(const Fd& socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

std::set<int> listening_ports() {
  // The table has addresses in hexadecimal: any, 127.0.0.1 or ::1. State 0A is LISTEN.
  static const RE2 listener(R"(: 0*(?:0100007F|01000000)?:([0-9A-F]{4}) 0+:0000 0A )");
  std::set<int> ports;
  for (const char* table : {"/proc/self/net/tcp", "/proc/self/net/tcp6"}) {
    const std::string text = read_file_or_pipe(table, SIZE_MAX).value_or("");
    re2::StringPiece rest(text);
    for (int port = 0; RE2::FindAndConsume(&rest, listener, RE2::Hex(&port));) ports.insert(port);
  }
  return ports;
}

void send_at_once(const Fd& socket) {
  const int on = 1;
  setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

bool send_some(const Fd& socket, std::string& bytes) {
  const ssize_t sent = send(socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent > 0) bytes.erase(0, static_cast<std::size_t>(sent));
  return sent >= 0 || errno == EAGAIN || errno == EINTR;
}

bool send_all(const Fd& socket, std::string_view bytes, Poller& poller, Deadline deadline) {
  while (!bytes.empty()) {
    const ssize_t sent =
        send(socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0)
      bytes.remove_prefix(static_cast<std::size_t>(sent));
    else if (errno != EAGAIN ||
             poller.wait(socket.get(), POLLOUT, deadline) != Poller::Outcome::ready)
      return false;
  }
  return true;
}

bool receive_more(const Fd& socket, std::string& into, Poller& poller, Deadline deadline) {
  std::array<char, 64 * limits::kib> block;  // NOLINT(*-member-init): filled by recv
  while (poller.wait(socket.get(), POLLIN, deadline) == Poller::Outcome::ready) {
    const ssize_t got = recv(socket.get(), block.data(), block.size(), MSG_DONTWAIT);
    if (got > 0) into.append(block.data(), static_cast<std::size_t>(got));
    if (got >= 0 || errno != EAGAIN) return got > 0;
  }
  return false;
}

void relay(const Fd& client, const Fd& server, const std::stop_token& stop,
           std::size_t most_from_client) {
  send_at_once(client);
  send_at_once(server);
  Poller poller(stop);
  Flow up{client, server, most_from_client};
  Flow down{server, client, SIZE_MAX};
  while (!up.ended || !down.ended) {
    std::array fds{up.awaited(), down.awaited()};
    if (poller.wait(fds, never) != Poller::Outcome::ready) return;
    if (fds[1].revents != 0 && !down.advance()) return;
    if (fds[0].revents != 0 && !up.advance()) {
      up.ended = true;  // The client still gets what the server has already sent.
      up.held.clear();
      shutdown(server.get(), SHUT_RDWR);
    }
  }
}

Acceptor::Acceptor(Fd listener, Serve serve, std::size_t most)
    : listener_(std::move(listener)),
      serve_(std::move(serve)),
      most_(most),
      thread_([this](const std::stop_token& stop) { accept_all(stop); }) {}

void Acceptor::accept_all(const std::stop_token& stop) {
  Poller poller(stop);
  while (poller.wait(listener_.get(), POLLIN, never) == Poller::Outcome::ready) {
    Fd client(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!client && errno != EAGAIN) sleep_for(Duration(50), stop);  // Out of descriptors.
    connections_.remove_if([](const Connection& one) { return one.done.load(); });
    if (!client || connections_.size() >= most_) continue;
    send_at_once(client);
    Connection& connection = connections_.emplace_back();
    // If threads or memory run out, only this connection is lost.
    try {
      connection.thread =
          std::jthread([this, &connection, stop, client = std::move(client)]() mutable {
            try {
              serve_(client, stop);
            } catch (const std::exception&) {
              shutdown(client.get(), SHUT_RDWR);
            }
            client.close();
            connection.done = true;
          });
    } catch (const std::system_error&) {
      connections_.pop_back();
    }
  }
}

}  // namespace rein::os
