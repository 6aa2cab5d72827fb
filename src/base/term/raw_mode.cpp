#include "base/term/raw_mode.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "base/os/environment.hpp"
#include "base/os/fd.hpp"
#include "base/os/linux/signals.hpp"

namespace rein::term {
namespace {

// This state is global because signal handlers use it.
termios found{};
std::atomic<bool> taken = false;
std::atomic<bool> on_whole_screen = false;
// The two ends of the wake-up pipe. It is never closed, since a signal handler on any thread may be
// writing to it.
std::atomic<int> alarm_fd = -1;
int rung_fd = -1;

constexpr char woken = 0;

void put(std::string_view bytes) {
  std::ignore = ::write(STDOUT_FILENO, bytes.data(), bytes.size());
}

void ring(int cause) {
  const int before = errno;
  const auto byte = static_cast<char>(cause);
  std::ignore = ::write(alarm_fd, &byte, 1);
  errno = before;
}

void handle(int number, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(number, &action, nullptr);
}

}  // namespace

bool is_capable() {
  const std::string name = os::env("TERM");
  return isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0 && !name.empty() && name != "dumb";
}

Result<std::unique_ptr<RawTerminal>> RawTerminal::open() {
  if (rung_fd < 0) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return os::system_error("make", "a pipe");
    rung_fd = ends[0];
    alarm_fd = ends[1];
  }
  for (const int number : {SIGWINCH, SIGTSTP, SIGCONT}) handle(number, ring);
  os::before_sudden_end([] {
    use_whole_screen(false);
    if (taken) put("\r\n\x1b[J");
    release();
  });
  take();
  return std::unique_ptr<RawTerminal>(new RawTerminal);
}

RawTerminal::~RawTerminal() {
  release();
  for (const int number : {SIGWINCH, SIGTSTP, SIGCONT}) handle(number, SIG_DFL);
}

Size RawTerminal::size() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0)
    return {};
  return {size.ws_col, size.ws_row};
}

void RawTerminal::write(std::string_view bytes) {
  std::ignore = os::write_all(STDOUT_FILENO, bytes, "the terminal");
}

void RawTerminal::take() {
  if (!taken) tcgetattr(STDIN_FILENO, &found);
  termios raw = found;
  cfmakeraw(&raw);
  taken = true;
  tcsetattr(STDIN_FILENO, TCSANOW, &raw);
  put("\x1b[?2004h");  // Bracketed paste
}

void RawTerminal::release() {
  if (!taken.exchange(false)) return;
  tcsetattr(STDIN_FILENO, TCSANOW, &found);
  use_whole_screen(false);
  put("\x1b[?2026l\x1b[?2004l\x1b[?7h\x1b[m\x1b[?25h");
}

void RawTerminal::use_whole_screen(bool on) {
  if (on_whole_screen.exchange(on) != on) put(on ? "\x1b[?1049h\x1b[H\x1b[J" : "\x1b[?1049l");
}

void RawTerminal::start_line() {
  // A full row of spaces wraps only if it began past the first column.
  write(std::string(size().columns, ' ') + "\r\x1b[K");
}

void RawTerminal::suspend() {
  release();
  handle(SIGTSTP, SIG_DFL);
  // Stop the whole process group, or the shell would keep waiting for a wrapper script.
  kill(0, SIGTSTP);
  handle(SIGTSTP, ring);
  take();
}

void RawTerminal::wake() { ring(woken); }

RawTerminal::News RawTerminal::wait(Deadline deadline) {
  std::array fds{pollfd{STDIN_FILENO, POLLIN, 0}, pollfd{rung_fd, POLLIN, 0}};
  poll(fds.data(), fds.size(), deadline == never ? -1 : milliseconds_until(deadline));
  News news;
  std::array<char, 16384> block{};
  if (const ssize_t size = read(rung_fd, block.data(), block.size()); size > 0) {
    const std::string_view causes(block.data(), static_cast<std::size_t>(size));
    news.wants_suspend = causes.contains(static_cast<char>(SIGTSTP));
    // After a SIGSTOP, which cannot be caught, the shell has set its own mode.
    if (causes.contains(static_cast<char>(SIGCONT))) take();
  }
  if (fds[0].revents == 0) return news;
  const ssize_t size = read(STDIN_FILENO, block.data(), block.size());
  if (size > 0) news.bytes.assign(block.data(), static_cast<std::size_t>(size));
  news.closed = size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN);
  return news;
}

}  // namespace rein::term
