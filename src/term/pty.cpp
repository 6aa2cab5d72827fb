#include "term/pty.hpp"

#include <fcntl.h>
#include <pty.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "os/fd.hpp"

namespace rein::term {
namespace {

bool copy_once(int from, int to) {
  std::array<char, 4096> block{};
  const ssize_t size = read(from, block.data(), block.size());
  return size > 0 &&
         os::write_all(to, {block.data(), static_cast<std::size_t>(size)}, "the terminal");
}

void copy_size(const os::Fd& master) {
  if (winsize size{}; ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
    ioctl(master.get(), TIOCSWINSZ, &size);
}

void show(const os::Fd& master, const os::Fd& resizes, const std::stop_token& stop) {
  os::Poller poller(stop);
  std::array fds{pollfd{master.get(), POLLIN, 0}, pollfd{resizes.get(), POLLIN, 0}};
  while (poller.wait(fds, never) == os::Poller::Outcome::ready) {
    if (fds[0].revents != 0 && !copy_once(master.get(), STDOUT_FILENO)) return;
    if (signalfd_siginfo info{}; fds[1].revents != 0 && read(resizes.get(), &info, sizeof info) > 0)
      copy_size(master);
  }
  for (int left = 64;
       left > 0 && poll(fds.data(), 1, 0) > 0 && copy_once(master.get(), STDOUT_FILENO); --left)
    continue;
}

}  // namespace

Result<Exit> on_own_terminal(const std::function<Result<Exit>(int terminal)>& run) {
  termios before{};
  if (tcgetattr(STDIN_FILENO, &before) != 0)
    return misuse("a shell needs a terminal", "For one command, use `rein sandbox run`.");
  std::array<int, 2> ends{};
  if (openpty(ends.data(), &ends[1], nullptr, &before, nullptr) != 0)
    return os::system_error("open", "a terminal");
  const os::Fd master(ends[0]);
  const os::Fd slave(ends[1]);
  copy_size(master);
  sigset_t resize;
  sigemptyset(&resize);
  sigaddset(&resize, SIGWINCH);
  pthread_sigmask(SIG_BLOCK, &resize, nullptr);
  const os::Fd resizes(signalfd(-1, &resize, SFD_CLOEXEC));

  termios raw = before;
  cfmakeraw(&raw);
  tcsetattr(STDIN_FILENO, TCSANOW, &raw);
  Result<Exit> exit;
  {
    const std::jthread screen([&](const std::stop_token& stop) { show(master, resizes, stop); });
    const std::jthread keys([&](const std::stop_token& stop) {
      os::Poller poller(stop);
      while (poller.wait(STDIN_FILENO, POLLIN, never) == os::Poller::Outcome::ready &&
             copy_once(STDIN_FILENO, master.get()))
        continue;
    });
    exit = run(slave.get());
  }
  tcsetattr(STDIN_FILENO, TCSADRAIN, &before);
  return exit;
}

}  // namespace rein::term
