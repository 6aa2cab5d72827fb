#include "workspace/sandbox/sandbox_process.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/os/files.hpp"
#include "base/os/socket.hpp"
#include "base/text.hpp"

namespace rein::sandbox {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_idle_channels = 4;
constexpr Duration call_timeout = 60s;
constexpr Duration exit_timeout = 5s;
constexpr Duration shortest_extension = 100ms;

}  // namespace

Result<std::shared_ptr<SandboxProcess>> SandboxProcess::start(Program launcher,
                                                              const HelperOptions& options) {
  // The binary is passed by descriptor, since it may be hidden in the sandbox or have been
  // replaced.
  const os::Fd self = REIN_TRY(os::open_file("/proc/self/exe", O_PATH));
  launcher.argv.insert(launcher.argv.end(), {"/proc/self/fd/3", std::string(helper_flag)});
  auto process = std::make_shared<SandboxProcess>();
  process->helper_ = REIN_TRY(os::HelperProcess::start(launcher, self));
  const os::Fd& control = process->helper_->socket();
  os::Poller poller({});
  options.to_frame().send(control, poller, after(call_timeout));
  auto reply = HelperMessage::receive(control, poller, after(call_timeout));
  if (!reply) {
    const std::string text = process->helper_->end();
    return fail(text.empty() ? "it exited during start-up" : excerpt(text, 300));
  }
  if (reply->number<HelperReply>() != HelperReply::ok) return std::unexpected(reply->error());
  process->report = {reply->number<bool>(), reply->number<bool>()};
  process->proxy_listener = std::move(reply->fd);
  process->mounts =
      HelperMessage::receive(control, poller, after(call_timeout)).value_or(HelperMessage()).fd;
  return process;
}

std::unexpected<Error> SandboxProcess::lost() {
  stuck_ = true;
  return fail("the sandbox ended, or stopped answering, in the middle of this call",
              "The next call gets a new one. Check what happened before you repeat this one.");
}

Result<os::Fd> SandboxProcess::idle_channel(os::Poller& poller) {
  const std::scoped_lock lock(mutex_);
  if (!idle_.empty()) {
    os::Fd channel = std::move(idle_.back());
    idle_.pop_back();
    return channel;
  }
  auto [ours, theirs] = REIN_TRY(os::socket_pair());
  if (!HelperMessage().send(helper_->socket(), poller, after(call_timeout), theirs.get()))
    return lost();
  return std::move(ours);
}

Result<os::Fd> SandboxProcess::open_call(const HelperMessage& request, os::Poller& poller,
                                         int attached) {
  os::Fd channel = REIN_TRY(idle_channel(poller));
  if (!request.send(channel, poller, after(call_timeout), attached)) return lost();
  return channel;
}

void SandboxProcess::keep(os::Fd channel) {
  const std::scoped_lock lock(mutex_);
  if (idle_.size() < most_idle_channels) idle_.push_back(std::move(channel));
}

Result<HelperMessage> SandboxProcess::ask(const HelperMessage& request) {
  os::Poller poller({});
  os::Fd call = REIN_TRY(open_call(request, poller));
  auto reply = HelperMessage::receive(call, poller, after(call_timeout));
  if (!reply) return lost();
  keep(std::move(call));
  if (reply->number<HelperReply>() != HelperReply::ok) return std::unexpected(reply->error());
  return std::move(*reply);
}

Result<os::Fd> SandboxProcess::connect(int port) {
  return REIN_TRY(ask(HelperMessage::of(Op::connect, port))).fd;
}

Result<os::Fd> SandboxProcess::listen(int port) {
  return REIN_TRY(ask(HelperMessage::of(Op::listen, port))).fd;
}

std::set<int> SandboxProcess::listening_ports() {
  std::set<int> ports;
  if (auto reply = ask(HelperMessage::of(Op::ports)))
    while (const int port = reply->number<int>()) ports.insert(port);
  return ports;
}

Result<Exit> SandboxProcess::run(const Program& program, const OutputSink& sink,
                                 const std::stop_token& stop,
                                 const std::function<Duration()>& excused) {
  Duration granted = excused();
  os::Poller unstoppable({});
  os::Poller stoppable(stop);
  os::Fd call = REIN_TRY(open_call(HelperMessage::of(Op::run, program), unstoppable,
                                   program.terminal >= 0 ? program.terminal : program.write_trap));
  // A message carries only one descriptor.
  if (program.terminal >= 0 &&
      !HelperMessage().send(call, unstoppable, after(call_timeout), program.write_trap))
    return lost();
  // The helper enforces the timeout. This deadline is for a helper that a command has suspended.
  Deadline deadline = program.timeout ? after(*program.timeout + exit_timeout) : never;
  bool wanted = true;
  bool cancelled = false;
  while (true) {
    if (!cancelled && (!wanted || stop.stop_requested())) {
      cancelled = true;
      shutdown(call.get(), SHUT_WR);
      deadline = after(exit_timeout);
    }
    auto reply = HelperMessage::receive(call, cancelled ? unstoppable : stoppable, deadline);
    if (!reply && !cancelled && stop.stop_requested()) continue;
    if (!reply) return lost();
    const auto kind = reply->number<HelperReply>();
    if (kind == HelperReply::ok) {
      if (!cancelled) keep(std::move(call));
      const Exit exit{reply->number<Exit::Kind>(), reply->number<int>()};
      return wanted ? exit : Exit{Exit::Kind::stopped, exit.code};
    }
    if (kind == HelperReply::time_is_up) {
      if (cancelled) continue;
      const Duration owed = excused() - granted;
      const Duration more = owed > 0ms ? std::max(owed, shortest_extension) : 0ms;
      granted += std::max(owed, 0ms);
      HelperMessage::of(more.count()).send(call, unstoppable, after(call_timeout));
      deadline = after(more + exit_timeout);
      continue;
    }
    if (kind != HelperReply::output) return std::unexpected(reply->error());
    wanted = wanted && sink(reply->text());
    if (deadline != never) deadline = std::max(deadline, after(exit_timeout));
  }
}

}  // namespace rein::sandbox
