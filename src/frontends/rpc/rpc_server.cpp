#include "frontends/rpc/rpc_server.hpp"

#include <array>

#include "api/frame_line.hpp"
#include "api/rpc_dispatcher.hpp"
#include "base/framing/line_splitter.hpp"
#include "base/limits.hpp"
#include "base/os/linux/timer_fd.hpp"

namespace rein::rpc {
namespace {

/// One thread reads and writes, so that a command's response comes before the events it causes.
class RpcServer {
 public:
  RpcServer(SessionPort& session, int input, term::Output& out)
      : session_(session),
        input_(input),
        out_(out),
        control_("rpc", [this](const json::Object& frame) { out_.data(frame_line(frame)); }) {}

  void run(const std::stop_token& stop) {
    events_->on_arrival([this] { arrived_.set(Clock::now()); });
    const std::stop_callback on_stop(stop, [this] { send(command::Shutdown{}); });
    os::Poller poller({});
    while (write_events()) {
      if (!out_.state()) send(command::Shutdown{});
      if (input_ < 0 && control_.idle() && !stop.stop_requested())
        send(command::Shutdown{.when_idle = true});
      std::array fds{pollfd{input_, POLLIN, 0}, pollfd{arrived_.fd(), POLLIN, 0}};
      poller.wait(fds, never);
      if (fds[0].revents != 0) read_commands();
    }
    events_->on_arrival({});
  }

 private:
  void send(Command command) { std::ignore = session_.send(std::move(command)); }

  /// Writes the pending events. Returns false once the session has ended.
  bool write_events() {
    arrived_.set(never);
    for (const Numbered& next : events_->drain()) {
      const bool last = std::holds_alternative<event::SessionEnd>(next.event);
      if (last) control_.see(next.event);
      out_.data(frame_line(to_frame(session_.info(), next)));
      if (last) return false;
      control_.see(next.event);
    }
    return true;
  }

  void read_commands() {
    const auto take = [this](std::optional<std::string_view> line) {
      if (const auto frame = control_.read(line)) control_.take(*frame, session_);
    };
    if (os::read_lines(input_, lines_, take)) return;
    input_ = -1;
    send(command::Attend{.on = false});
  }

  SessionPort& session_;
  int input_;
  term::Output& out_;
  RpcDispatcher control_;
  os::TimerFd arrived_;
  framing::LineSplitter lines_{limits::frame};
  std::shared_ptr<EventQueue> events_ = session_.attach(true);
};

}  // namespace

void serve(SessionPort& session, int input, term::Output& out, const std::stop_token& stop) {
  RpcServer(session, input, out).run(stop);
}

}  // namespace rein::rpc
