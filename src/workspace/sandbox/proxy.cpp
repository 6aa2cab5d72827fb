#include "workspace/sandbox/proxy.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/net/server_connection.hpp"
#include "base/os/environment.hpp"
#include "base/text.hpp"

namespace rein::sandbox {
namespace {

std::optional<net::Url> as_url(std::string_view entry) {
  return net::Url::parse(fmt::format("http://{}", entry));
}

std::string proxy_variable(const std::string& name) {
  const std::string value = os::env(lower(name));
  return value.empty() ? os::env(name) : value;
}

/// The proxy that the host itself has to use for `to`.
std::optional<net::Url> upstream_for(const net::Url& to, bool tunnel) {
  std::string address = proxy_variable(tunnel ? "HTTPS_PROXY" : "HTTP_PROXY");
  if (address.empty()) address = proxy_variable("ALL_PROXY");
  if (address.empty() || to.is_loopback()) return std::nullopt;
  const std::string exempt = lower(proxy_variable("NO_PROXY"));
  for (std::string_view name : split(exempt, ',')) {
    name = trim(name);
    if (name == "*") return std::nullopt;
    name.remove_prefix(std::min(name.find_first_not_of("*."), name.size()));
    if (to.host == name || to.host.ends_with(fmt::format(".{}", name))) return std::nullopt;
  }
  return address.contains("://") ? net::Url::parse(address) : as_url(address);
}

/// The request head to send to the server, or to the host's proxy `via`.
std::string head_for(const ProxyRequest& request, const std::optional<net::Url>& via) {
  const std::string authority = request.to.authority();
  const std::string login = via && !via->credentials.empty()
                                ? fmt::format("Proxy-Authorization: Basic {}\r\n",
                                              base64(net::unescape(via->credentials)))
                                : "";
  if (!request.tunnel)
    return fmt::format("{} {}{} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n{}{}\r\n",
                       request.method, via ? "http://" + authority : "", request.path, authority,
                       login, request.headers);
  if (!via) return {};
  return fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n",
                     request.to.port == 80 ? authority + ":80" : authority, login);
}

/// Reads the upstream proxy's answer to CONNECT, with any bytes after it. Empty if none comes.
std::string read_connect_reply(const os::Fd& upstream, os::Poller& poller) {
  const Deadline deadline = after(std::chrono::seconds(30));
  std::string reply;
  while (!reply.contains("\r\n\r\n"))
    if (reply.size() > 64 * limits::kib || !os::receive_more(upstream, reply, poller, deadline))
      return {};
  return reply;
}

}  // namespace

std::optional<ProxyRequest> ProxyRequest::parse(std::string_view head) {
  const auto incoming = net::IncomingRequest::parse(head);
  return incoming ? from(*incoming) : std::nullopt;
}

std::optional<ProxyRequest> ProxyRequest::from(const net::IncomingRequest& incoming) {
  // This is stricter than a URL: it allows no credentials and no unusual characters in the host.
  static const RE2 target(R"((http://)?([\w.-]+?|\[[[:xdigit:]:.]+\])\.?(:\d+)?(/[!-~]*)?)");
  ProxyRequest request{
      .tunnel = incoming.method == "CONNECT", .method = incoming.method, .body = 0};
  std::string scheme;
  std::string host;
  std::string port;
  if (!RE2::FullMatch(request.method, "[A-Z]+") ||
      !RE2::FullMatch(incoming.target, target, &scheme, &host, &port, &request.path))
    return std::nullopt;
  const auto to = as_url(host + port);
  if (!to || host.size() > 253 || request.tunnel != scheme.empty() ||
      (request.tunnel && port.empty()))
    return std::nullopt;
  request.to = *to;
  if (request.path.empty()) request.path = "/";
  bool sized = false;
  for (const auto& [sent_name, value] : incoming.headers) {
    const std::string name = lower(sent_name);
    if (is_among(name, "content-length transfer-encoding")) {
      const auto size = parse_integer(value);
      // Two sizes would let the next hop find a second request in the body.
      if (std::exchange(sized, true) || (name == "content-length" && size.value_or(-1) < 0))
        return std::nullopt;
      request.body = name == "content-length" ? std::optional<std::size_t>(size) : std::nullopt;
    }
    if (!is_among(name, "host connection keep-alive") && !name.starts_with("proxy-"))
      request.headers += fmt::format("{}: {}\r\n", sent_name, value);
  }
  return request;
}

bool Proxy::serves_loopback() const {
  return std::ranges::any_of(access_.hosts().listed, [](const std::string& entry) {
    return as_url(entry).value_or(net::Url()).is_loopback();
  });
}

Result<Proxy::Route> Proxy::route(const net::Url& to, const os::Fd& client,
                                  const std::stop_token& stop) {
  if (to.is_loopback())
    if (auto inside = connect_inside_(to.port)) return Route{std::move(*inside)};
  const auto refuse = [&](std::string_view why) {
    access_.note_refusal(to);
    return fail(fmt::format("rein's sandbox refuses {}: {}", to.host, why), {}, Cause::blocked);
  };
  if (!access_.admits(to, client, stop)) return refuse("the user has not allowed it");

  Route route{.via = upstream_for(to, to.secure)};
  if (route.via && route.via->secure) return fail("the host's proxy must be an http:// address");
  const net::Url& next = route.via ? *route.via : to;
  auto addresses = REIN_TRY(os::look_up(next.host, next.port, stop));
  // A domain's owner controls its addresses, so a name must not lead to this machine or to a
  // cloud's metadata service. Loopback is allowed for a name that is listed without a wildcard.
  const bool spelled_out = access_.hosts().names(to);
  if (!route.via && !os::is_address_literal(to.host))
    std::erase_if(addresses, [&](const os::Address& one) {
      return one.is_link_local() ||
             (one.is_loopback() && !spelled_out && !("." + to.host).ends_with(".localhost"));
    });
  if (addresses.empty()) return refuse("that name leads to this machine");
  route.server = REIN_TRY(os::connect_to(addresses, stop));
  return route;
}

void Proxy::serve(const os::Fd& client, const std::stop_token& stop) {
  os::Poller poller(stop);
  net::ServerConnection connection(client, stop);
  const auto respond = [&](int status, const std::string& text) {
    connection.respond(status, "Content-Type: text/plain\r\n", text + "\n");
  };
  const auto incoming = connection.read_head();
  if (!incoming) return respond(incoming.error().status, incoming.error().message);
  const auto request = ProxyRequest::from(*incoming);
  if (!request) return respond(400, "rein's sandbox proxy takes CONNECT and http:// requests");
  net::Url to = request->to;
  to.secure = request->tunnel;
  const auto way = route(to, client, stop);
  if (!way) return respond(way.error().cause == Cause::blocked ? 403 : 502, way.error().message);

  // The host's proxy would read any bytes after this request, or after a failed CONNECT, as a new
  // request that nobody checked. So only a body of known size is forwarded.
  if (way->via && !request->body) return respond(411, "send a Content-Length");
  const std::size_t most = request->tunnel ? SIZE_MAX : request->body.value_or(SIZE_MAX);
  std::string early = connection.take_unread();
  early.resize(std::min(early.size(), most));
  os::send_all(way->server, head_for(*request, way->via), poller);
  if (request->tunnel) {
    const std::string reply =
        way->via ? read_connect_reply(way->server, poller) : "HTTP/1.1 200 OK\r\n\r\n";
    if (!RE2::PartialMatch(reply, R"(^HTTP/1\.[01] 2)"))
      return respond(502,
                     "the host's proxy said: " + excerpt(reply.substr(0, reply.find('\r')), 200));
    os::send_all(client, reply, poller);
  }
  os::send_all(way->server, early, poller);
  os::relay(client, way->server, stop, most - early.size());
}

}  // namespace rein::sandbox
