#include "session/ipc/session_server.hpp"

#include <unistd.h>

#include <list>
#include <thread>

#include "api/command_reader.hpp"
#include "api/read_only_commands.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/timer_fd.hpp"
#include "base/os/local_socket.hpp"
#include "base/text.hpp"
#include "session/ipc/client_cursor.hpp"
#include "session/ipc/session_summary.hpp"

namespace rein::ipc {
namespace {

using namespace std::chrono_literals;
using json::View;

/// While no client waits for events, they are logged in batches, which makes each step cheaper.
constexpr Duration batch_time = 20ms;
constexpr Duration flush_timeout = 300ms;

Result<std::string> author_of(View frame) {
  const std::string_view by = frame["by"].text();
  if (frame["by"] && (by.empty() || by.size() > 64 || by == command::Answer::by_nobody))
    return fail("`by` must be a name of at most 64 bytes, and not `cancel`");
  return std::string(by);
}

class SessionServer final : public HostedSession {
 public:
  SessionServer(std::unique_ptr<SessionPort> session, SocketOptions options, const Secrets& secrets)
      : session_(std::move(session)),
        options_(std::move(options)),
        secrets_(secrets),
        listener_(options_.listens ? options_.registry.listen(info().id)
                                   : fail("it has no socket")),
        unreachable_(listener_ ? std::nullopt : std::optional(listener_.error())),
        record_(info(), options_.session_path, options_.sequence),
        summary_(options_.title, options_.used),
        events_(session_->observe()) {}

  SessionServer(const SessionServer&) = delete;
  SessionServer& operator=(const SessionServer&) = delete;
  ~SessionServer() override {
    std::ignore = session_->send(command::Shutdown{});
    wait();
    close_door();
    events_->abandon();
  }

  [[nodiscard]] const SessionInfo& info() const override { return session_->info(); }
  Result<> send(Command command) override { return session_->send(std::move(command)); }
  Overview overview() override { return session_->overview(); }
  Replay replay(std::uint64_t after) override { return session_->replay(after); }

  std::vector<CommandInfo> commands() override { return session_->commands(); }
  std::shared_ptr<EventQueue> observe() override { return session_->observe(); }

  std::shared_ptr<EventQueue> attach(bool can_answer) override {
    auto queue = session_->attach(can_answer);
    std::call_once(started_, [this] { thread_ = std::jthread([this] { run(); }); });
    return queue;
  }

  Result<> detach(std::optional<Duration> idle_timeout) override {
    if (unreachable_)
      return fail("nobody could attach: " + unreachable_->message, unreachable_->hint);
    idle_timeout_ = idle_timeout.value_or(Duration::max());
    detached_ = true;
    arrived_.set(Clock::now());
    return {};
  }

  void wait() override {
    arrived_.set(Clock::now());  // Flush the last batch now.
    if (thread_.joinable()) thread_.join();
  }

 private:
  void run() {
    events_->on_arrival([this] { arrived_.set(eager_ ? Clock::now() : after(batch_time)); });
    os::Poller poller({});
    for (take_events(); !ended_; take_events()) {
      keep_launch();
      if (Clock::now() >= wake_at_) end_if_idle();
      tend(poller);
    }
    keep_launch();
    close_door();
    wake_at_ = after(flush_timeout);
    while (!peers_.empty() && Clock::now() < wake_at_) tend(poller);
    peers_.clear();
  }

  /// Writes to the clients, waits once, and reads from them.
  void tend(os::Poller& poller) {
    tell_watchers();
    std::vector fds{pollfd{arrived_.fd(), POLLIN, 0},
                    pollfd{listener_ ? listener_->get() : -1, POLLIN, 0}};
    for (ClientCursor& peer : peers_) peer.flush(record_);
    if (std::erase_if(peers_, [](const ClientCursor& peer) { return peer.gone() && peer.holds; }) >
        0)
      stay_awake();
    std::erase_if(peers_, [this](const ClientCursor& peer) {
      return peer.gone() || (ended_ && !peer.has_more());
    });
    for (const ClientCursor& peer : peers_) fds.push_back(peer.awaited());
    if (ended_ && peers_.empty()) return;
    if (ended_) fds[0].fd = -1;
    eager_ = std::ranges::any_of(peers_, &ClientCursor::is_eager);
    if (poller.wait(fds, wake_at_) != os::Poller::Outcome::ready) return;
    for (std::size_t at = 2; ClientCursor & peer : peers_) {
      const short happened = fds[at++].revents;
      // A client that has hung up may still have unread commands.
      if ((happened & POLLIN) != 0)
        peer.read([&](View frame) { take(peer, frame); });
      else if ((happened & (POLLHUP | POLLERR)) != 0)
        peer.hang_up();
    }
    if (fds[1].revents != 0) admit();
  }

  void admit() {
    os::Fd socket = os::accept_from(*listener_);
    if (!socket) sleep_for(10ms, {});  // Out of descriptors.
    if (!socket || !os::own_peer(socket)) return;
    take_events();
    peers_.emplace_back(std::move(socket), record_.latest());
  }

  void close_door() {
    if (!listener_) return;
    options_.registry.withdraw(info().id);
    listener_ = fail(session_has_ended);
  }

  void take_events() {
    arrived_.set(never);
    const std::deque<Numbered> events = events_->drain();
    if (events.empty()) return;
    const std::vector<EventHistory::LoggedEvent> lines = record_.add(events);
    for (std::size_t at = 0; const Numbered& next : events) {
      summary_stale_ = summary_.see(next) || summary_stale_;
      ended_ = std::holds_alternative<event::SessionEnd>(next.event);
      for (ClientCursor& peer : peers_) {
        // A response follows its event, but nothing follows the session's end.
        if (ended_) peer.control.see(next.event);
        peer.offer(lines[at]);
        if (!ended_) peer.control.see(next.event);
      }
      ++at;
    }
    stay_awake();
  }

  void take(ClientCursor& peer, View frame) {
    take_events();  // The response must reflect every event that preceded its command.
    const json::Value& id = frame["id"].value();
    const std::string_view type = frame["type"].text();
    if (type == "replay") return peer.control.respond(id, record_.replay(frame));
    if (type == "follow") return peer.control.respond(id, follow(peer, frame));
    if (type == "watch") peer.watch();
    if (type == "summary" || type == "watch") return peer.control.respond(id, summary());
    if (type == "prompt" && !options_.takes_prompts)
      return peer.control.refuse(id, {"this is a single run, whose answer a script awaits",
                                      "Send that when it has ended."});
    if (type == "prompt")
      if (const auto earlier =
              record_.find_prompt(command_id(frame), secrets_.redact(frame["text"].string())))
        return peer.control.respond(id, json::Object{{"duplicate", true}, {"sequence", *earlier}});
    const auto by = author_of(frame);
    by ? peer.control.take(frame, *session_, *by) : peer.control.refuse(id, by.error());
  }

  Result<json::Object> follow(ClientCursor& peer, View frame) {
    const std::uint64_t after =
        frame["after"] ? REIN_TRY(position(frame, "after")) : record_.latest();
    if (after > record_.latest())
      return fail(fmt::format("the latest event is number {}", record_.latest()));
    peer.follow(after);
    peer.holds = frame["hold"].is_true();
    return json::Object{{"complete", record_.complete(after)}, {"sequence", record_.latest()}};
  }

  json::Object summary() {
    json::Object out{{"session_id", info().id}, {"cwd", info().cwd}};
    json::merge(out, summary_.describe(session_->overview(), record_.asks()));
    json::merge(out, {{"detached", detached_.load()},
                      {"stored", !options_.session_path.empty()},
                      {"pid", getpid()},
                      {"socket", options_.registry.path_of(info().id)}});
    return out;
  }

  void tell_watchers() {
    if (!std::exchange(summary_stale_, false) ||
        std::ranges::none_of(peers_, &ClientCursor::watches))
      return;
    const json::Object now = summary();
    for (ClientCursor& peer : peers_)
      if (peer.watches()) peer.show_summary(now);
  }

  void keep_launch() {
    if (detached_ && !std::exchange(seen_detached_, true)) {
      summary_stale_ = true;
      stay_awake();
    }
    const LaunchRecord now = options_.launch.for_later(summary_.state(), detached_);
    if (now != saved_ && record_.on_disk() && now.save(options_.session_path)) saved_ = now;
  }

  void stay_awake() {
    const Duration timeout = idle_timeout_;
    if (!ended_) wake_at_ = timeout == Duration::max() ? never : after(timeout);
  }

  /// A failed session is not idle, so it stays listed until the user has dealt with it.
  void end_if_idle() {
    wake_at_ = never;
    if (std::ranges::any_of(peers_, &ClientCursor::holds) ||
        !summary_.is_idle(session_->overview()))
      return;
    std::ignore = session_->send(command::Shutdown{.when_idle = true});
  }

  std::unique_ptr<SessionPort> session_;
  const SocketOptions options_;
  const Secrets& secrets_;
  Result<os::Fd> listener_;
  const std::optional<Error> unreachable_;
  EventHistory record_;
  SessionSummary summary_;
  os::TimerFd arrived_;
  std::atomic<bool> eager_ = false;
  std::shared_ptr<EventQueue> events_;

  std::atomic<bool> detached_ = false;
  std::atomic<Duration> idle_timeout_ = Duration::max();

  std::list<ClientCursor> peers_;
  LaunchRecord saved_;
  bool seen_detached_ = false;
  /// The next idle check; after the session's end, when to give up on slow clients.
  Deadline wake_at_ = never;
  bool summary_stale_ = false;
  bool ended_ = false;
  std::once_flag started_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<HostedSession> serve(std::unique_ptr<SessionPort> session, SocketOptions options,
                                     const Secrets& secrets) {
  return std::make_unique<SessionServer>(std::move(session), std::move(options), secrets);
}

}  // namespace rein::ipc
