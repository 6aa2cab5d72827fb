#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/net/url.hpp"
#include "base/os/socket.hpp"

namespace rein::net {
struct IncomingRequest;
}

namespace rein::sandbox {

/// Whether an entry of `sandbox.network` covers a host and a port.
bool covers(std::string_view entry, const std::string& host, int port);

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
  struct Parts {
    std::vector<std::string> hosts;

    /// Asks the user about a host that is not listed. Returns nothing if there is nobody to ask.
    std::function<std::optional<bool>(std::string question, const std::stop_token&)> confirm;

    /// Connects to a port on the sandbox's own loopback interface.
    std::function<Result<os::Fd>(int port)> connect_inside;
  };

  explicit Proxy(Parts parts) : parts_(std::move(parts)) {}

  /// Whether the host list includes this machine, whose requests must then use the proxy too.
  [[nodiscard]] bool serves_loopback() const;

  void serve(const os::Fd& client, const std::stop_token& stop);

  /// The hosts that were refused since the last call.
  std::set<std::string> take_refusals();

 private:
  struct Route {
    os::Fd server;
    std::optional<net::Url> via;  ///< The host's own proxy.
  };

  Result<Route> route(const net::Url& to, const os::Fd& client, const std::stop_token& stop);
  bool approves(const net::Url& to, const os::Fd& client, const std::stop_token& stop);

  Parts parts_;
  std::mutex asking_;
  std::map<std::string, bool> answers_;
  std::mutex mutex_;
  std::set<std::string> refusals_;
};

}  // namespace rein::sandbox
