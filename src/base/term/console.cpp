#include "base/term/console.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/secrets.hpp"
#include "base/term/escape_text.hpp"
#include "base/utf8.hpp"

namespace rein::term {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

std::string_view console_escape(Style style) {
  constexpr std::array<std::string_view, 5> escapes{"", "\x1b[2m", "\x1b[1m", "\x1b[33m",
                                                    "\x1b[31m"};
  return escapes.at(static_cast<std::size_t>(style));
}

}  // namespace

Output::Output(int fd)
    : fd_(fd),
      terminal_(isatty(fd) != 0),
      escapes_(terminal_ && os::env("TERM") != "dumb"),
      colour_(escapes_ && os::env("NO_COLOR").empty()) {}

void Output::text(std::string_view text, Style style) {
  if (text.empty()) return;
  clear_status();
  if (colour_ && style != Style::plain)
    write(fmt::format("{}{}\x1b[0m", console_escape(style), inert(text)));
  else
    write(inert(text));
  mid_line_ = !text.ends_with('\n');
}

void Output::line(std::string_view text, Style style) {
  this->text(fmt::format("{}{}\n", mid_line_ ? "\n" : "", text), style);
}

void Output::report(std::string_view text, Style style) {
  line(redact_all(std::string(text)), style);
}

void Output::data(std::string_view bytes) {
  if (terminal_)
    text(bytes);
  else
    write(bytes);
}

void Output::end_line() {
  if (mid_line_) text("\n");
}

void Output::status(std::string_view text) {
  end_line();
  winsize size{};
  const bool known = ioctl(fd_, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  // Truncate to the terminal's width, since a line that wraps cannot be erased.
  const std::string shown = inert(text);
  write(fmt::format("{}{}", erase_line, utf8::head(shown, known ? size.ws_col - 1 : 79)));
  status_shown_ = true;
}

void Output::clear_status() {
  if (std::exchange(status_shown_, false)) write(erase_line);
}

void Output::write(std::string_view bytes) {
  written_ += bytes.size();
  if (state_) state_ = os::write_all(fd_, bytes, fd_ == STDOUT_FILENO ? "stdout" : "stderr");
}

std::optional<std::string> LineReader::next(const std::stop_token& stop) {
  os::Poller poller(stop);
  std::size_t end = buffered_.find('\n');
  while (end == std::string::npos && buffered_.size() < limits::piped_input) {
    if (poller.wait(fd_, POLLIN, never) != os::Poller::Outcome::ready) return std::nullopt;
    std::array<char, 4096> block{};
    const ssize_t size = read(fd_, block.data(), block.size());
    if (size < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (size <= 0 && buffered_.empty()) return std::nullopt;
    if (size <= 0) break;
    buffered_.append(block.data(), static_cast<std::size_t>(size));
    end = buffered_.find('\n', buffered_.size() - static_cast<std::size_t>(size));
  }
  std::string line = buffered_.substr(0, end);
  buffered_.erase(0, line.size() + 1);
  return line;
}

bool LineReader::has_more() const {
  pollfd readable{fd_, POLLIN, 0};
  return !buffered_.empty() || (poll(&readable, 1, 10) > 0 && readable.revents == POLLIN);
}

void LineReader::discard_typed() {
  buffered_.clear();
  tcflush(fd_, TCIFLUSH);
}

os::Fd open_keyboard() {
  if (isatty(STDERR_FILENO) == 0) return {};
  os::Fd keyboard(isatty(STDIN_FILENO) != 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open("/dev/tty", O_RDONLY | O_CLOEXEC));
  // Reading from the background would suspend rein.
  const pid_t foreground = tcgetpgrp(keyboard.get());
  if (foreground > 0 && foreground != getpgrp()) return {};
  return keyboard;
}

}  // namespace rein::term
