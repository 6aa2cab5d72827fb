#include "frontends/rooms/relay_connection.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "frontends/rooms/relay.hpp"
#include "frontends/rooms/secure_channel.hpp"

namespace rein::rooms {
namespace {

using namespace std::chrono_literals;
namespace websocket = framing::websocket;
using websocket::Opcode;

constexpr std::size_t most_unsent = 64 * limits::mib;

Error refusal_in(const net::Url& url, std::string_view response) {
  const std::string_view body = response.substr(std::min(response.find('{'), response.size()));
  const json::Value said = json::parse(body.substr(0, body.rfind('}') + 1)).value_or(nullptr);
  if (const json::View why = json::View(said)["error"]) return {excerpt(why.text(), 200)};
  return {fmt::format("{} answered `{}`", url.authority(),
                      excerpt(response.substr(0, response.find('\r')), 80)),
          "Is `rein relay` there, and does its proxy pass WebSockets?"};
}

}  // namespace

Duration Backoff::next(Duration lasted) {
  return wait_ = std::clamp<Duration>(lasted >= 30s ? 0s : 2 * wait_, 1s, 30s);
}

void RelayConnection::send(std::string_view payload, Opcode opcode) {
  const std::scoped_lock lock(mutex_);
  if (!duplex_ || dropped_) return;
  const bool was_empty = out_.empty();
  websocket::write(out_, opcode, payload, random_bytes(4));
  dropped_ = out_.size() > most_unsent || (was_empty && !duplex_->write(out_));
  if (dropped_ || (was_empty && !out_.empty())) wake_.set(Clock::now());
}

void RelayConnection::drop() {
  const std::scoped_lock lock(mutex_);
  dropped_ = true;
  wake_.set(Clock::now());
}

void RelayConnection::run(const std::stop_token& stop) {
  for (Backoff backoff; !stop.stop_requested();) {
    auto unread = connect(stop);
    const auto began = Clock::now();
    if (unread) listener_.connected();
    const Error why = unread ? carry(std::move(*unread), stop) : unread.error();
    hang_up();
    if (stop.stop_requested()) return;
    listener_.lost(why);
    sleep_for(backoff.next(since(began)), stop);
  }
}

/// Performs the WebSocket handshake, and returns the bytes received after the HTTP response.
Result<std::string> RelayConnection::connect(const std::stop_token& stop) {
  auto duplex = REIN_TRY(net::TlsStream::open(url_, stop));
  const std::string key = base64(random_bytes(16));
  std::string request = fmt::format(
      "GET {} HTTP/1.1\r\nHost: {}\r\nUpgrade: websocket\r\nConnection: "
      "Upgrade\r\nSec-WebSocket-Version: 13\r\n"
      "Sec-WebSocket-Key: {}\r\n{}\r\n",
      url_.path, url_.authority(), key, headers_);
  std::string response;
  os::Poller poller(stop);
  // If the relay refuses, read on until the connection ends, since the reason is in the body.
  const auto upgraded = [&] {
    return response.starts_with("HTTP/1.1 101") && response.contains("\r\n\r\n");
  };
  for (Deadline deadline = after(heartbeat); !upgraded();) {
    if (poller.wait(duplex->fd(), request.empty() ? POLLIN : POLLOUT, deadline) !=
            os::Poller::Outcome::ready ||
        !(request.empty() ? duplex->read(response) : duplex->write(request)) ||
        response.size() > limits::mib)
      return response.empty() ? fail(fmt::format("{} gave no answer", url_.authority()))
                              : std::unexpected(refusal_in(url_, response));
    if (!response.empty()) deadline = std::min(deadline, after(2s));
  }
  if (!response.contains(websocket::accept_key(key)))
    return std::unexpected(refusal_in(url_, response));
  const std::scoped_lock lock(mutex_);
  duplex_ = std::move(duplex);
  dropped_ = false;
  return response.substr(response.find("\r\n\r\n") + 4);
}

Error RelayConnection::carry(std::string unread, const std::stop_token& stop) {
  os::Poller poller(stop);
  websocket::MessageReader reader(websocket::Sender::server, largest_frame + envelope::size);
  const auto hear = [&](Opcode opcode, std::string_view payload) {
    if (opcode == Opcode::binary) listener_.received(payload);
    if (opcode == Opcode::ping) send(payload, Opcode::pong);
    if (opcode == Opcode::close) drop();
  };
  Deadline next_beat = after(heartbeat);
  bool open = true;
  for (int silences = 0; reader.feed(unread, hear) && open && !stop.stop_requested();) {
    std::unique_lock lock(mutex_);
    if (dropped_ || (!out_.empty() && !duplex_->write(out_))) break;
    std::array fds{
        pollfd{duplex_->fd(), static_cast<short>(POLLIN | (out_.empty() ? 0 : POLLOUT)), 0},
        pollfd{wake_.fd(), POLLIN, 0}};
    lock.unlock();
    if (poller.wait(fds, next_beat) == os::Poller::Outcome::timed_out) {
      if (++silences > most_silences) return {"the relay has gone silent"};
      next_beat = after(heartbeat);
      send({}, Opcode::ping);
      listener_.beat();
    }
    if (fds[1].revents != 0) wake_.set(never);
    if ((fds[0].revents & ~POLLOUT) == 0) continue;
    lock.lock();
    open = duplex_->read(unread);
    silences = 0;
  }
  return {"the connection through the relay has ended"};
}

void RelayConnection::hang_up() {
  std::unique_lock lock(mutex_);
  const std::unique_ptr<net::TlsStream> duplex = std::move(duplex_);
  std::string rest = dropped_ ? "" : out_;
  out_.clear();
  lock.unlock();
  for (const Deadline deadline = after(300ms); duplex && !rest.empty() && duplex->write(rest);)
    if (os::Poller({}).wait(duplex->fd(), POLLOUT, deadline) != os::Poller::Outcome::ready) break;
}

}  // namespace rein::rooms
