#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/net/url.hpp"
#include "base/os/socket.hpp"

namespace rein::net {
struct IncomingRequest;
}
#include "workspace/sandbox/network_access.hpp"

namespace rein::sandbox {

/// The head of a request to a proxy.
struct ProxyRequest {
  net::Url to;
  bool tunnel = false;
  std::string method;
  std::string path;                 ///< As it was sent, with its query.
  std::string headers;              ///< The lines to forward, without Host and hop-by-hop ones.
  std::optional<std::size_t> body;  ///< The body's size, unless it is chunked.

  /// Accepts only CONNECT and http:// requests whose host and body size are unambiguous.
  static std::optional<ProxyRequest> from(const net::IncomingRequest& incoming);
  static std::optional<ProxyRequest> parse(std::string_view head);
};

/// An HTTP proxy on the host, the only way out of a sandbox that may reach named hosts. It looks at
/// where a connection goes, and not at what it carries. Safe to use from several threads.
class Proxy {
 public:
  /// Connects to a port on the sandbox's own loopback interface.
  using ConnectInside = std::function<Result<os::Fd>(int port)>;

  /// Borrows `access`.
  Proxy(NetworkAccess& access, ConnectInside connect_inside)
      : access_(access), connect_inside_(std::move(connect_inside)) {}

  /// Whether the host list includes this machine, whose requests must then use the proxy too.
  [[nodiscard]] bool serves_loopback() const;

  void serve(const os::Fd& client, const std::stop_token& stop);

 private:
  struct Route {
    os::Fd server;
    std::optional<net::Url> via;  ///< The host's own proxy.
  };

  Result<Route> route(const net::Url& to, const os::Fd& client, const std::stop_token& stop);

  NetworkAccess& access_;
  ConnectInside connect_inside_;
};

}  // namespace rein::sandbox
