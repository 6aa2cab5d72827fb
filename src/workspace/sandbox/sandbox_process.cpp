#include "workspace/sandbox/sandbox_process.hpp"

#include <fcntl.h>

#include "base/os/files.hpp"
#include "base/os/socket.hpp"
#include "base/text.hpp"

namespace rein::sandbox {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_idle_lines = 4;
constexpr Duration patience = 60s;
constexpr Duration patience_at_end = 5s;

}  // namespace

Result<std::shared_ptr<SandboxProcess>> SandboxProcess::start(Program launcher,
                                                              const HelperOptions& orders) {
  // By descriptor, since the binary may be out of the sandbox's sight, or replaced since it
  // started.
  const os::Fd self = REIN_TRY(os::open_file("/proc/self/exe", O_PATH));
  launcher.argv.insert(launcher.argv.end(), {"/proc/self/fd/3", std::string(helper_flag)});
  auto cell = std::make_shared<SandboxProcess>();
  cell->keeper_ = REIN_TRY(os::HelperProcess::start(launcher, self));
  const os::Fd& control = cell->keeper_->socket();
  os::Poller poller({});
  orders.to_frame().send(control, poller, after(patience));
  auto reply = HelperMessage::receive(control, poller, after(patience));
  if (!reply) {
    const std::string said = cell->keeper_->end();
    return fail(said.empty() ? "it ended as it started" : excerpt(said, 300));
  }
  if (reply->number<Reply>() != Reply::ok) return std::unexpected(reply->error());
  cell->report = {reply->number<bool>(), reply->number<bool>()};
  cell->proxy_listener = std::move(reply->fd);
  cell->mounts =
      HelperMessage::receive(control, poller, after(patience)).value_or(HelperMessage()).fd;
  return cell;
}

std::unexpected<Error> SandboxProcess::lost() {
  stuck_ = true;
  return fail("the sandbox ended, or stopped answering, in the middle of this call",
              "The next call gets a new one. Check what happened before you repeat this one.");
}

Result<os::Fd> SandboxProcess::idle_line(os::Poller& poller) {
  const std::scoped_lock lock(mutex_);
  if (!idle_.empty()) {
    os::Fd line = std::move(idle_.back());
    idle_.pop_back();
    return line;
  }
  auto [near, far] = REIN_TRY(os::socket_pair());
  if (!HelperMessage().send(keeper_->socket(), poller, after(patience), far.get())) return lost();
  return std::move(near);
}

Result<os::Fd> SandboxProcess::open_call(const HelperMessage& request, os::Poller& poller,
                                         int attached) {
  os::Fd line = REIN_TRY(idle_line(poller));
  if (!request.send(line, poller, after(patience), attached)) return lost();
  return line;
}

void SandboxProcess::keep(os::Fd line) {
  const std::scoped_lock lock(mutex_);
  if (idle_.size() < most_idle_lines) idle_.push_back(std::move(line));
}

Result<HelperMessage> SandboxProcess::ask(const HelperMessage& request) {
  os::Poller poller({});
  os::Fd call = REIN_TRY(open_call(request, poller));
  auto reply = HelperMessage::receive(call, poller, after(patience));
  if (!reply) return lost();
  keep(std::move(call));
  if (reply->number<Reply>() != Reply::ok) return std::unexpected(reply->error());
  return std::move(*reply);
}

Result<Exit> SandboxProcess::run(const Program& program, const OutputSink& sink,
                                 const std::stop_token& stop) {
  os::Poller unstoppable({});
  os::Poller stoppable(stop);
  const int attached = program.write_trap >= 0 ? program.write_trap : program.terminal;
  os::Fd call = REIN_TRY(open_call(HelperMessage::of(Op::run, program), unstoppable, attached));
  // The keeper keeps the timeout. This one is for a keeper that a command has stopped.
  Deadline deadline = program.timeout ? after(*program.timeout + patience_at_end) : never;
  bool wanted = true;
  bool cancelled = false;
  while (true) {
    if (!cancelled && (!wanted || stop.stop_requested())) {
      cancelled = true;
      shutdown(call.get(), SHUT_WR);
      deadline = after(patience_at_end);
    }
    auto reply = HelperMessage::receive(call, cancelled ? unstoppable : stoppable, deadline);
    if (!reply && !cancelled && stop.stop_requested()) continue;
    if (!reply) return lost();
    const auto kind = reply->number<Reply>();
    if (kind == Reply::ok) {
      if (!cancelled) keep(std::move(call));
      const Exit exit{reply->number<Exit::Kind>(), reply->number<int>()};
      return wanted ? exit : Exit{Exit::Kind::stopped, exit.code};
    }
    if (kind != Reply::output) return std::unexpected(reply->error());
    wanted = wanted && sink(reply->text());
    if (deadline != never) deadline = std::max(deadline, after(patience_at_end));
  }
}

}  // namespace rein::sandbox
