#include "base/term/pty.hpp"

#include <fcntl.h>
#include <pty.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <thread>

#include "base/os/fd.hpp"

namespace rein::term {
namespace {

std::atomic<int> resized_terminal = -1;

bool copy_once(int from, int to, const OutputSink& copy = {}) {
  std::array<char, 4096> block{};
  const ssize_t size = read(from, block.data(), block.size());
  if (size <= 0) return false;
  const std::string_view bytes(block.data(), static_cast<std::size_t>(size));
  return os::write_all(to, bytes, "the terminal") && (!copy || copy(bytes));
}

void copy_size(int /*signal*/) {
  const int before = errno;
  if (winsize size{}; ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
    ioctl(resized_terminal, TIOCSWINSZ, &size);
  errno = before;
}

void show(const os::Fd& master, const OutputSink& copy, const std::stop_token& stop) {
  os::Poller poller(stop);
  while (poller.wait(master.get(), POLLIN, never) == os::Poller::Outcome::ready)
    if (!copy_once(master.get(), STDOUT_FILENO, copy)) return;
  pollfd readable{master.get(), POLLIN, 0};
  for (int left = 64;
       left > 0 && poll(&readable, 1, 0) > 0 && copy_once(master.get(), STDOUT_FILENO, copy);
       --left)
    continue;
}

}  // namespace

Result<Exit> on_own_terminal(const std::function<Result<Exit>(int terminal)>& run,
                             const OutputSink& copy) {
  termios before{};
  if (tcgetattr(STDIN_FILENO, &before) != 0)
    return misuse("a shell needs a terminal", "For one command, use `rein sandbox run`.");
  std::array<int, 2> ends{};
  if (openpty(ends.data(), &ends[1], nullptr, &before, nullptr) != 0)
    return os::system_error("open", "a terminal");
  const os::Fd master(ends[0]);
  const os::Fd slave(ends[1]);
  resized_terminal = master.get();
  copy_size(0);
  const auto old_handler = std::signal(SIGWINCH, copy_size);

  termios raw = before;
  cfmakeraw(&raw);
  tcsetattr(STDIN_FILENO, TCSANOW, &raw);
  Result<Exit> exit;
  {
    const std::jthread screen([&](const std::stop_token& stop) { show(master, copy, stop); });
    const std::jthread keys([&](const std::stop_token& stop) {
      os::Poller poller(stop);
      while (poller.wait(STDIN_FILENO, POLLIN, never) == os::Poller::Outcome::ready &&
             copy_once(STDIN_FILENO, master.get()))
        continue;
    });
    exit = run(slave.get());
  }
  std::signal(SIGWINCH, old_handler);
  tcsetattr(STDIN_FILENO, TCSADRAIN, &before);
  return exit;
}

}  // namespace rein::term
