#include "frontends/rooms/relay.hpp"

#include "base/encoding.hpp"
#include "base/framing/websocket.hpp"
#include "base/os/linux/timer_fd.hpp"
#include "base/text.hpp"
#include "frontends/rooms/secure_channel.hpp"
#include "frontends/web/page_files.hpp"

namespace rein::rooms {
namespace {

using namespace std::chrono_literals;
namespace websocket = framing::websocket;
using websocket::Opcode;

constexpr std::size_t most_connections = 4096;
constexpr std::size_t most_buffered = 256 * limits::mib;
constexpr std::size_t most_for_one = 12 * limits::mib;
constexpr Duration longest_silence = 150s;
constexpr Duration longest_farewell = 5s;

/// Rate limits in bytes per second. Each frame counts as one KiB more than its size.
constexpr std::size_t member_rate = 4 * limits::mib;
constexpr std::size_t owner_rate = 32 * limits::mib;

/// A rate limiter. It only delays reads, so a sender that is too fast loses no data.
class Pace {
 public:
  explicit Pace(std::size_t rate) : rate_(rate) {}

  void count(std::size_t bytes) {
    paid_until_ = std::max(paid_until_, Clock::now() - 1s) +
                  (std::chrono::nanoseconds(1s) * (bytes + limits::kib) / rate_);
  }
  [[nodiscard]] Deadline next_read() const { return paid_until_; }

 private:
  std::size_t rate_;
  Deadline paid_until_;
};

}  // namespace

std::string envelope::of(char kind, std::uint64_t connection) {
  return kind + big_endian(connection, size - 1);
}

/// One WebSocket connection. Any thread may call `send`. The connection's own thread reads, and
/// writes whatever the socket did not accept at once.
class Relay::PeerSocket {
 public:
  PeerSocket(const os::Fd& socket, std::string upgrade, std::string unread,
             std::atomic<std::size_t>& buffered)
      : socket_(socket), unread_(std::move(unread)), out_(std::move(upgrade)), buffered_(buffered) {
    buffered_ += out_.size();
  }
  PeerSocket(const PeerSocket&) = delete;
  PeerSocket& operator=(const PeerSocket&) = delete;
  ~PeerSocket() { buffered_ -= out_.size(); }

  /// A peer that does not keep up is disconnected, and catches up on a new connection.
  void send(std::string_view payload, Opcode opcode = Opcode::binary) {
    const std::scoped_lock lock(mutex_);
    if (closed_) return;
    const std::size_t before = out_.size();
    if (before > most_for_one || (before > largest_frame && buffered_ > most_buffered))
      return end();
    websocket::write(out_, opcode, payload);
    buffered_ += out_.size() - before;
    if (before == 0 && !flush()) wake_.set(Clock::now());
  }

  /// Waits for space in the output buffer. A member's flood then backs up in the member's own
  /// socket, and cannot get the owner disconnected.
  void await_room(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    drained_.wait(lock, stop, [&] { return out_.size() < largest_frame; });
  }

  /// Closes the connection. Queued output, such as the reason, still gets a few seconds to be sent.
  void close() {
    send({}, Opcode::close);
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    wake_.set(Clock::now());
  }

  /// Serves the connection until either side closes it. The socket is not used after this returns.
  void run(std::size_t rate, const std::function<void(std::string_view)>& take,
           const std::stop_token& stop) {
    os::Poller poller(stop);
    websocket::MessageReader reader(websocket::Sender::client, largest_frame + envelope::size);
    Pace pace(rate);
    bool heard_close = false;
    const auto hear = [&](Opcode opcode, std::string_view payload) {
      if (heard_close) return;
      heard_close = opcode == Opcode::close;
      pace.count(payload.size());
      if (opcode == Opcode::binary) take(payload);
      if (opcode == Opcode::ping) send(payload, Opcode::pong);
      if (heard_close) close();
    };
    for (Deadline silent = after(longest_silence);
         reader.feed(unread_, hear) && Clock::now() < silent;) {
      const auto writes = prepare_wait();
      const bool reads = Clock::now() >= pace.next_read();
      if (!writes || stop.stop_requested()) break;
      std::array fds{pollfd{socket_.get(),
                            static_cast<short>((reads ? POLLIN : 0) | (*writes ? POLLOUT : 0)), 0},
                     pollfd{wake_.fd(), POLLIN, 0}};
      poller.wait(fds, reads ? silent : pace.next_read());
      if (fds[1].revents != 0) wake_.set(never);
      if ((fds[0].revents & ~POLLOUT) == 0) continue;
      if (!os::read_some(socket_.get(), [&](std::string_view bytes) { unread_ += bytes; })) break;
      silent = after(longest_silence);
    }
    close();
    drain(poller);
  }

 private:
  void drain(os::Poller& poller) {
    std::unique_lock lock(mutex_);
    const Deadline deadline = after(longest_farewell);
    for (bool ready = true; ready && !out_.empty() && !flush();) {
      lock.unlock();
      ready = poller.wait(socket_.get(), POLLOUT, deadline) == os::Poller::Outcome::ready;
      lock.lock();
    }
    end();
  }
  /// Flushes, and returns whether output remains, or nullopt if the connection is closed.
  std::optional<bool> prepare_wait() {
    const std::scoped_lock lock(mutex_);
    const bool done = out_.empty() || flush();
    return closed_ ? std::nullopt : std::optional(!done);
  }

  /// `flush` and `end` need `mutex_` held.
  bool flush() {
    const std::size_t before = out_.size();
    const bool alive = os::send_some(socket_, out_);
    buffered_ -= before - out_.size();
    if (!alive) end();
    if (before >= largest_frame) drained_.notify_all();
    if (out_.empty() && out_.capacity() > largest_frame) out_.shrink_to_fit();
    return out_.empty();
  }

  void end() {
    closed_ = true;
    buffered_ -= std::exchange(out_, {}).size();
    drained_.notify_all();
    wake_.set(Clock::now());
  }

  const os::Fd& socket_;
  std::string unread_;
  os::TimerFd wake_;
  std::mutex mutex_;
  std::condition_variable_any drained_;
  std::string out_;
  bool closed_ = false;
  std::atomic<std::size_t>& buffered_;
};

Relay::Relay(os::Fd listener, std::size_t most_rooms)
    : most_rooms_(most_rooms),
      acceptor_(std::move(listener), std::bind_front(&Relay::serve, this), most_connections) {}

void Relay::await_empty(Deadline deadline) {
  std::unique_lock lock(mutex_);
  emptied_.wait_until(lock, deadline, [&] { return rooms_.empty(); });
}

void Relay::serve(const os::Fd& socket, const std::stop_token& stop) {
  net::ServerConnection visit(socket, stop);
  if (const net::Served<> served = route(visit, socket, stop); !served)
    web::send_refusal(visit, served.error());
}

net::Served<> Relay::route(net::ServerConnection& visit, const os::Fd& socket,
                           const std::stop_token& stop) {
  const net::IncomingRequest asked = REIN_TRY(visit.read_head());
  if (asked.method != "GET") return net::refuse(405, "a relay takes only GET");
  if (!asked.path.starts_with("/v1/")) return web::send_file(visit, asked.path, "room.html");
  const std::string key = asked.header("sec-websocket-key");
  if (lower(asked.header("upgrade")) != "websocket" || key.empty())
    return net::refuse(426, "that is for a WebSocket; a proxy must pass the Upgrade header on");
  if (asked.header("sec-websocket-version") != "13")
    return net::refuse(400, "a relay speaks only version 13 of WebSocket");
  const auto line = std::make_shared<PeerSocket>(
      socket,
      fmt::format("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: "
                  "Upgrade\r\nSec-WebSocket-Accept: {}\r\n\r\n",
                  websocket::accept_key(key)),
      visit.take_unread(), buffered_);
  // The address is a hash of the owner's secret token, so only the owner can claim it, even after
  // the relay restarts.
  if (const std::string token = asked.header("x-rein-token");
      asked.path == "/v1/host" && !token.empty())
    return host(short_digest(token), line, stop);
  if (constexpr std::string_view rooms = "/v1/rooms/"; asked.path.starts_with(rooms))
    return join(asked.path.substr(rooms.size()), line, stop);
  return net::refuse(404, "there is no such route");
}

net::Served<> Relay::host(const std::string& address, const std::shared_ptr<PeerSocket>& line,
                          const std::stop_token& stop) {
  const auto room = std::make_shared<RelayedRoom>(line);
  std::unique_lock lock(mutex_);
  if (const auto old = rooms_.extract(address)) old.mapped()->owner->close();
  if (rooms_.size() >= most_rooms_)
    return net::refuse(
        503, fmt::format("the relay's limit of {} is reached", plural(most_rooms_, "room")));
  rooms_[address] = room;
  lock.unlock();
  const auto pass_on = [&](std::string_view frame) {
    if (frame.size() < envelope::size) return;
    std::unique_lock finding(mutex_);
    const auto found = room->members.find(from_big_endian(frame.substr(1, envelope::size - 1)));
    if (found == room->members.end()) return;
    const std::shared_ptr<PeerSocket> member = found->second;
    finding.unlock();
    frame[0] == envelope::data ? member->send(frame.substr(envelope::size)) : member->close();
  };
  line->run(owner_rate, pass_on, stop);
  lock.lock();
  for (const auto& [number, member] : room->members) member->close();
  if (const auto found = rooms_.find(address); found != rooms_.end() && found->second == room)
    rooms_.erase(found);
  emptied_.notify_all();
  return {};
}

net::Served<> Relay::join(const std::string& address, const std::shared_ptr<PeerSocket>& line,
                          const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto found = rooms_.find(address);
  if (found == rooms_.end()) return net::refuse(404, "the room is closed, or its owner is away");
  const std::shared_ptr<RelayedRoom> room = found->second;
  if (room->members.size() >= most_members)
    return net::refuse(503,
                       fmt::format("the room's limit of {} connections is reached", most_members));
  const std::uint64_t number = ++last_connection_;
  room->members[number] = line;
  lock.unlock();
  const auto pass_on = [&](std::string_view frame) {
    if (frame.size() > largest_frame) return line->close();
    room->owner->await_room(stop);
    room->owner->send(envelope::of(envelope::data, number).append(frame));
  };
  line->run(member_rate, pass_on, stop);
  room->owner->send(envelope::of(envelope::closed, number));
  lock.lock();
  room->members.erase(number);
  return {};
}

}  // namespace rein::rooms
