#include "workspace/sandbox/port_forwarder.hpp"

#include <algorithm>

#include "workspace/sandbox/grant_request.hpp"

namespace rein::sandbox {
namespace {

using namespace std::chrono_literals;

/// Linux gives no notice of a new listening socket, so its table is polled.
constexpr Duration poll_interval = 400ms;
constexpr std::size_t most_servers = 16;
constexpr int first_ephemeral_port = 32768;

net::Url on_localhost(int port) {
  return net::Url::parse(fmt::format("http://localhost:{}", port)).value_or(net::Url());
}

}  // namespace

PortForwarder::PortForwarder(ForwarderParts parts, const std::vector<int>& listed)
    : parts_(std::move(parts)) {
  for (const int port : listed) {
    auto listener = os::listen_on_loopback(port);
    if (!listener) {
      parts_.user.tell(Level::warn, "`sandbox.ports`: " + listener.error().text());
      continue;
    }
    ignored_.insert(port);
    listed_[port] = forward_inward(std::move(*listener), port);
  }
}

std::unique_ptr<os::Acceptor> PortForwarder::forward_inward(os::Fd listener, int port) {
  const std::scoped_lock lock(mutex_);
  own_on_host_.insert(os::port_of(listener));
  return std::make_unique<os::Acceptor>(
      std::move(listener), [this, port](const os::Fd& client, const std::stop_token& stop) {
        if (const auto server = parts_.sandbox->connect(port)) os::relay(client, *server, stop);
      });
}

void PortForwarder::before_connect(int port) {
  const std::scoped_lock lock(mutex_);
  if (!parts_.may_reach_host || own_inside_.contains(port) || own_on_host_.contains(port)) return;
  // A test suite may connect thousands of times a second, and the table takes a while to read.
  if (Clock::now() > host_servers_expire_) {
    host_servers_ = os::listening_ports();
    host_servers_expire_ = after(50ms);
  }
  if (!host_servers_.contains(port) || parts_.sandbox->listening_ports().contains(port)) return;
  const net::Url to = on_localhost(port);
  if (parts_.access.refuses_unasked(to)) return parts_.access.note_refusal(to);
  auto listener = parts_.sandbox->listen(port);
  if (!listener) return;
  own_inside_.insert(port);
  outward_[port] = std::make_unique<os::Acceptor>(
      std::move(*listener), [this, to](const os::Fd& client, const std::stop_token& stop) {
        if (!parts_.access.admits(to, client, stop)) return;
        if (const auto server = os::connect_to_loopback(to.port)) os::relay(client, *server, stop);
      });
}

void PortForwarder::drop_refused() {
  const std::scoped_lock lock(mutex_);
  if (outward_.empty()) return;
  const std::set<int> on_host = os::listening_ports();
  std::erase_if(outward_, [&](const auto& entry) {
    const int port = entry.first;
    return (!on_host.contains(port) || parts_.access.refuses_unasked(on_localhost(port))) &&
           own_inside_.erase(port) > 0;
  });
}

void PortForwarder::mirror(const std::set<int>& ports, const Connect& connect) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(mirrored_, [&](const auto& entry) {
    return !ports.contains(entry.first) && own_inside_.erase(entry.first) > 0;
  });
  for (const int port : ports) {
    if (mirrored_.contains(port)) continue;
    auto listener = parts_.sandbox->listen(port);
    if (!listener) continue;
    own_inside_.insert(port);
    mirrored_[port] = std::make_unique<os::Acceptor>(
        std::move(*listener), [connect, port](const os::Fd& client, const std::stop_token& stop) {
          if (const auto server = connect(port)) os::relay(client, *server, stop);
        });
  }
}

void PortForwarder::ignore(int port) {
  const std::scoped_lock lock(mutex_);
  own_inside_.insert(port);
}

std::set<int> PortForwarder::servers() {
  const std::scoped_lock lock(mutex_);
  std::set<int> ports = parts_.sandbox->listening_ports();
  std::erase_if(ports, [&](int port) { return own_inside_.contains(port); });
  return ports;
}

void PortForwarder::watch() {
  const std::scoped_lock lock(mutex_);
  wants_watch_ = true;
  watch_wanted_.notify_one();
  if (!watcher_.joinable())
    watcher_ = std::jthread(std::bind_front(&PortForwarder::follow_servers, this));
}

void PortForwarder::follow_servers(const std::stop_token& stop) {
  std::map<int, FoundServer> known;
  while (sleep_for(poll_interval, stop)) {
    parts_.on_poll();
    const std::set<int> ports = parts_.grants ? servers() : std::set<int>();
    for (auto& [port, server] : known)
      if (!ports.contains(port)) stop_forwarding(server);
    std::erase_if(known, [&](const auto& entry) { return !ports.contains(entry.first); });
    for (const int port : ports)
      if (known.contains(port) || known.size() < most_servers) update(port, known[port]);
    if (parts_.activity().background || !known.empty()) continue;
    std::unique_lock lock(mutex_);
    watch_wanted_.wait(lock, stop, [this] { return std::exchange(wants_watch_, false); });
  }
}

void PortForwarder::stop_forwarding(FoundServer& server) {
  server.forwarding.reset();
  const std::scoped_lock lock(mutex_);
  own_on_host_.erase(std::exchange(server.host_port, 0));
  host_servers_expire_ = {};
}

void PortForwarder::update(int port, FoundServer& server) {
  if (!parts_.grants->has(policy::grant_of("port", port))) {
    if (server.forwarding) stop_forwarding(server);
    // A test's server has a random port and a short life, and is not worth a question.
    const Activity now = parts_.activity();
    const Duration delay = now.foreground && port >= first_ephemeral_port ? 3s : poll_interval;
    const std::scoped_lock lock(mutex_);
    if (now.background && since(server.seen) >= delay && !server.question.joinable() &&
        !ignored_.contains(port))
      server.question = std::jthread(std::bind_front(&PortForwarder::offer, this, port));
    return;
  }
  if (server.forwarding || listed_.contains(port)) return;
  auto listener = os::listen_on_loopback(port);
  if (!listener) listener = os::listen_on_loopback(0);
  if (!listener) return;
  server.host_port = os::port_of(*listener);
  server.forwarding = forward_inward(std::move(*listener), port);
  parts_.user.tell(Level::info,
                   fmt::format("the server on port {} of the sandbox is at http://127.0.0.1:{}",
                               port, server.host_port));
}

void PortForwarder::offer(int port, const std::stop_token& stop) {
  const auto answer = request_grant(
      parts_.user, *parts_.grants,
      fmt::format("A server in the sandbox listens on port {}. Open it on 127.0.0.1, for your "
                  "browser?",
                  port),
      {policy::grant_of("port", port)}, YesHolds::until_exit, stop);
  if (answer == true || stop.stop_requested()) return;
  if (!answer)
    parts_.user.tell(
        Level::info,
        fmt::format("a server listens on port {0} inside the sandbox. To reach it from "
                    "outside, use `/permissions allow {0}` or `sandbox.ports`",
                    port));
  const std::scoped_lock lock(mutex_);
  ignored_.insert(port);
}

}  // namespace rein::sandbox
