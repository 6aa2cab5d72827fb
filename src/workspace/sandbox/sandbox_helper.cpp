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
#include "base/os/timeout_extension.hpp"
#include "workspace/host_workspace.hpp"
#include "workspace/sandbox/self_restriction.hpp"

namespace rein::sandbox {
namespace {

namespace fs = std::filesystem;

/// A socket served by its own thread, which handles one call at a time.
struct HelperChannel {
  os::Fd socket;
  std::stop_source cancel;
};

Result<HelperMessage> run(HelperMessage& request, Workspace& workspace,
                          const HelperChannel& channel, os::Poller& poller) {
  const auto forward = [&](std::string_view bytes) {
    return HelperMessage::of(HelperReply::output, bytes).send(channel.socket, poller, never);
  };
  Program program = request.program();
  std::optional<HelperMessage> trap;
  if (program.terminal >= 0) trap = HelperMessage::receive(channel.socket, poller, never);
  if (trap) program.write_trap = trap->fd.get();
  if (program.cwd.empty()) program.cwd = workspace.root();
  program.env.push_back("PWD=" + program.cwd);
  const auto extend = [&] {
    HelperMessage::of(HelperReply::time_is_up).send(channel.socket, poller, never);
    return Duration(
        HelperMessage::receive(channel.socket, poller, never).value_or(HelperMessage()).number());
  };
  const Exit exit =
      REIN_TRY(os::run_with_extension(program, extend, forward, channel.cancel.get_token()));
  return HelperMessage::of(HelperReply::ok, exit.kind, exit.code);
}

Result<HelperMessage> answer(HelperMessage& request, Workspace& workspace,
                             const HelperChannel& channel, os::Poller& poller) {
  const auto op = request.number<Op>();
  if (op == Op::run) return run(request, workspace, channel, poller);
  HelperMessage reply = HelperMessage::of(HelperReply::ok);
  if (op == Op::connect) {
    reply.fd = REIN_TRY(os::connect_to_loopback(request.number<int>()));
    return reply;
  }
  if (op == Op::listen) {
    reply.fd = REIN_TRY(os::listen_on_loopback(request.number<int>()));
    return reply;
  }
  if (op == Op::ports) {
    for (const int port : os::listening_ports()) reply.add(port);
    return reply;
  }
  const std::string path = request.text();
  if (op == Op::resolve) reply.add(REIN_TRY(workspace.resolve(path)));
  if (op == Op::list) reply.add(REIN_TRY(workspace.list(path)));
  if (op == Op::write) REIN_TRY(workspace.write(path, request.text()));
  if (op == Op::read) {
    const auto offset = request.number<std::uint64_t>();
    reply.add(REIN_TRY(workspace.read(path, offset, request.number<std::size_t>())));
  }
  if (op == Op::stat) {
    const FileInfo info = REIN_TRY(workspace.stat(path));
    reply = HelperMessage::of(HelperReply::ok, info.kind, info.size,
                              info.modified.time_since_epoch().count());
  }
  return reply;
}

void serve(const HelperChannel& channel, Workspace& workspace) {
  os::Poller poller({});
  while (auto request = HelperMessage::receive(channel.socket, poller, never)) {
    auto reply = answer(*request, workspace, channel, poller);
    if (!reply) reply = HelperMessage::of(HelperReply::error, reply.error());
    reply->send(channel.socket, poller, never, reply->fd.get());
  }
}

void serve_channels(const os::Fd& control, const os::Fd& children, Workspace& workspace) {
  os::Poller poller({});
  std::vector<std::shared_ptr<HelperChannel>> channels;
  while (true) {
    std::vector<pollfd> fds{{control.get(), POLLIN, 0}, {children.get(), POLLIN, 0}};
    for (const auto& channel : channels) fds.push_back({channel->socket.get(), POLLRDHUP, 0});
    poll(fds.data(), fds.size(), -1);
    for (std::size_t i = channels.size(); i-- > 0;) {
      if (fds[i + 2].revents == 0) continue;
      channels[i]->cancel.request_stop();
      channels.erase(channels.begin() + static_cast<long>(i));
    }
    if (signalfd_siginfo info{};
        fds[1].revents != 0 && read(children.get(), &info, sizeof info) > 0) {
      // Reaps orphans, which become this thread's children. Each command is reaped by its own
      // thread.
      while (waitpid(-1, nullptr, WNOHANG | __WNOTHREAD) > 0) continue;
    }
    if (fds[0].revents == 0) continue;
    auto opening = HelperMessage::receive(control, poller, never);
    if (!opening) return;
    channels.push_back(std::make_shared<HelperChannel>(std::move(opening->fd)));
    std::thread([channel = channels.back(), &workspace] { serve(*channel, workspace); }).detach();
  }
}

/// Fills `copy` with links to `from`. This runs inside the sandbox, because commands can put their
/// own links into the copy.
void seed(const fs::path& from, const fs::path& copy) {
  std::error_code error;
  std::error_code ignored;
  if (!fs::exists(from, ignored)) return;
  fs::create_directories(copy.parent_path(), ignored);
  if (!fs::is_directory(from, ignored)) return fs::create_symlink(from, copy, ignored);
  for (fs::directory_iterator it(from, error), end; !error && it != end; it.increment(error))
    seed(it->path(), copy / it->path().filename());
}

Result<> confine(const HelperOptions& options, const os::Fd& control, os::Poller& poller) {
  HelperStatus report{.own_network =
                          options.isolate_network && (!options.landlock || enter_own_network())};
  os::Fd listener;
  if (report.own_network && options.listen_for_proxy)
    listener = REIN_TRY(os::listen_on_loopback(0));
  const os::Fd mounts(open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC));
  REIN_TRY(options.landlock ? confine_to(*options.landlock) : confine_sockets());
  REIN_TRY(drop_privileges(
      {.internet = report.own_network || !options.isolate_network,
       .unix_domain = !options.landlock || landlock_version() >= landlock_unix_sockets}));
  prctl(PR_SET_DUMPABLE, 0);  // Commands may neither trace this process nor borrow its sockets.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  REIN_TRY(os::Reaper::instance());
  for (std::size_t i = 0; i + 1 < options.seeds.size(); i += 2)
    seed(options.seeds[i], options.seeds[i + 1]);
  report.can_write = access(options.root.c_str(), W_OK) == 0;
  HelperMessage::of(HelperReply::ok, report.own_network, report.can_write)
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
  HelperOptions options{.root = frame.text(),
                        .isolate_network = frame.number<bool>(),
                        .listen_for_proxy = frame.number<bool>(),
                        .seeds = frame.texts()};
  for (auto left = frame.number(); left > 0; --left) {
    if (!options.landlock) options.landlock.emplace();
    Reach& reach = options.landlock->areas[frame.text()];
    reach = frame.number<Reach>();
  }
  return options;
}

void run_sandbox_helper() {
  closefrom(STDERR_FILENO + 1);
  prctl(PR_SET_NAME, "sandbox-helper");
  // Block signals, so that a command's `kill -1` or `pkill` does not end the helper.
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
  const HelperOptions options = HelperOptions::from(*first);
  if (const auto confined = confine(options, control, poller); !confined) {
    HelperMessage::of(HelperReply::error, confined.error()).send(control, poller, never);
    _exit(1);
  }
  const auto host = workspace::make_host({.root = options.root});
  serve_channels(control, children, *host);
  os::Reaper::instance().value()->finish();
  _exit(0);  // Calls may still be running on their threads.
}

}  // namespace rein::sandbox
