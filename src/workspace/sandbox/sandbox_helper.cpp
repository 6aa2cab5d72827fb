#include "workspace/sandbox/sandbox_helper.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "base/os/linux/reaper.hpp"
#include "base/os/socket.hpp"
#include "workspace/host_workspace.hpp"
#include "workspace/sandbox/kernel_limits.hpp"

namespace rein::sandbox {
namespace {

namespace fs = std::filesystem;

/// A socket with a thread, for one call at a time.
struct HelperChannel {
  os::Fd socket;
  std::stop_source cancel;
};

Result<HelperMessage> run(HelperMessage& request, Workspace& here, const HelperChannel& line,
                          os::Poller& poller) {
  const auto forward = [&](std::string_view bytes) {
    return HelperMessage::of(Reply::output, bytes).send(line.socket, poller, never);
  };
  const Exit exit = REIN_TRY(here.run(request.program(), forward, line.cancel.get_token()));
  return HelperMessage::of(Reply::ok, exit.kind, exit.code);
}

Result<HelperMessage> answer(HelperMessage& request, Workspace& here, const HelperChannel& line,
                             os::Poller& poller) {
  const auto op = request.number<Op>();
  if (op == Op::run) return run(request, here, line, poller);
  HelperMessage reply = HelperMessage::of(Reply::ok);
  if (op == Op::connect) {
    reply.fd = REIN_TRY(os::connect_to_loopback(request.number<int>()));
    return reply;
  }
  const std::string path = request.text();
  if (op == Op::resolve) reply.add(REIN_TRY(here.resolve(path)));
  if (op == Op::list) reply.add(REIN_TRY(here.list(path)));
  if (op == Op::write) REIN_TRY(here.write(path, request.text()));
  if (op == Op::read) {
    const auto offset = request.number<std::uint64_t>();
    reply.add(REIN_TRY(here.read(path, offset, request.number<std::size_t>())));
  }
  if (op == Op::stat) {
    const FileInfo info = REIN_TRY(here.stat(path));
    reply = HelperMessage::of(Reply::ok, info.kind, info.size,
                              info.modified.time_since_epoch().count());
  }
  return reply;
}

void serve(const HelperChannel& line, Workspace& here) {
  os::Poller poller({});
  while (auto request = HelperMessage::receive(line.socket, poller, never)) {
    auto reply = answer(*request, here, line, poller);
    if (!reply) reply = HelperMessage::of(Reply::error, reply.error());
    reply->send(line.socket, poller, never, reply->fd.get());
  }
}

void serve_lines(const os::Fd& control, const os::Fd& children, Workspace& here) {
  os::Poller poller({});
  std::vector<std::shared_ptr<HelperChannel>> lines;
  while (true) {
    std::vector<pollfd> fds{{control.get(), POLLIN, 0}, {children.get(), POLLIN, 0}};
    for (const auto& line : lines) fds.push_back({line->socket.get(), POLLRDHUP, 0});
    poll(fds.data(), fds.size(), -1);
    for (std::size_t i = lines.size(); i-- > 0;) {
      if (fds[i + 2].revents == 0) continue;
      lines[i]->cancel.request_stop();
      lines.erase(lines.begin() + static_cast<long>(i));
    }
    if (signalfd_siginfo info{};
        fds[1].revents != 0 && read(children.get(), &info, sizeof info) > 0) {
      // Orphans become this thread's children. A command is its own thread's, which waits for it.
      while (waitpid(-1, nullptr, WNOHANG | __WNOTHREAD) > 0) continue;
    }
    if (fds[0].revents == 0) continue;
    auto opening = HelperMessage::receive(control, poller, never);
    if (!opening) return;
    lines.push_back(std::make_shared<HelperChannel>(std::move(opening->fd)));
    std::thread([line = lines.back(), &here] { serve(*line, here); }).detach();
  }
}

/// Done in here, because commands can put links of their own into the copy.
void seed(const fs::path& from, const fs::path& copy) {
  std::error_code error;
  std::error_code ignored;
  if (!fs::exists(from, ignored)) return;
  fs::create_directories(copy.parent_path(), ignored);
  if (!fs::is_directory(from, ignored)) return fs::create_symlink(from, copy, ignored);
  for (fs::directory_iterator it(from, error), end; !error && it != end; it.increment(error))
    seed(it->path(), copy / it->path().filename());
}

Result<> confine(const HelperOptions& orders, const os::Fd& control, os::Poller& poller) {
  HelperStatus report{.own_network =
                          orders.isolate_network && (!orders.landlock || enter_own_network())};
  os::Fd listener;
  if (report.own_network && orders.listen_for_proxy) listener = REIN_TRY(os::listen_on_loopback(0));
  const os::Fd mounts(open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC));
  REIN_TRY(orders.landlock ? confine_to(*orders.landlock) : confine_sockets());
  REIN_TRY(drop_privileges(
      {.internet = report.own_network || !orders.isolate_network,
       .unix_domain = !orders.landlock || landlock_version() >= landlock_unix_sockets}));
  prctl(PR_SET_DUMPABLE, 0);  // Commands may neither trace this process nor borrow its sockets.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  REIN_TRY(os::Reaper::instance());
  for (std::size_t i = 0; i + 1 < orders.seeds.size(); i += 2)
    seed(orders.seeds[i], orders.seeds[i + 1]);
  report.can_write = access(orders.root.c_str(), W_OK) == 0;
  HelperMessage::of(Reply::ok, report.own_network, report.can_write)
      .send(control, poller, never, listener.get());
  HelperMessage().send(control, poller, never, mounts.get());
  return {};
}

}  // namespace

HelperMessage HelperOptions::to_frame() const {
  HelperMessage frame = HelperMessage::of(root, isolate_network, listen_for_proxy, seeds,
                                          landlock ? landlock->areas.size() : 0);
  if (!landlock) return frame;
  for (const auto& [path, reach] : landlock->areas) {
    frame.add(path);
    frame.add(reach);
  }
  return frame;
}

HelperOptions HelperOptions::from(HelperMessage& frame) {
  HelperOptions orders{.root = frame.text(),
                       .isolate_network = frame.number<bool>(),
                       .listen_for_proxy = frame.number<bool>(),
                       .seeds = frame.texts()};
  for (auto left = frame.number(); left > 0; --left) {
    if (!orders.landlock) orders.landlock.emplace();
    Reach& reach = orders.landlock->areas[frame.text()];
    reach = frame.number<Reach>();
  }
  return orders;
}

void run_sandbox_helper() {
  closefrom(STDERR_FILENO + 1);
  prctl(PR_SET_NAME, "sandbox-keeper");
  // A command's `kill -1` or `pkill` is not meant for the keeper.
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  const os::Fd children(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));

  const os::Fd control(STDIN_FILENO);
  os::Poller poller({});
  auto first = HelperMessage::receive(control, poller, never);
  if (!first) _exit(1);
  const HelperOptions orders = HelperOptions::from(*first);
  if (const auto confined = confine(orders, control, poller); !confined) {
    HelperMessage::of(Reply::error, confined.error()).send(control, poller, never);
    _exit(1);
  }
  const auto here = workspace::make_host({.root = orders.root});
  serve_lines(control, children, *here);
  os::Reaper::instance().value()->finish();
  _exit(0);  // Calls may still be running on their threads.
}

}  // namespace rein::sandbox
