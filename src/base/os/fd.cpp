#include "base/os/fd.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <vector>

namespace rein::os {

void Fd::close() {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

Result<Pipe> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return system_error("create", "a pipe");
  return Pipe{Fd(ends[0]), Fd(ends[1])};
}

Fd memory_file() { return Fd(memfd_create("rein", MFD_CLOEXEC)); }

std::unexpected<Error> system_error(std::string_view action, std::string_view subject, int code) {
  std::string message =
      fmt::format("cannot {} {}: {}", action, subject, std::generic_category().message(code));
  if (code == ENOSPC || code == EDQUOT || code == EFBIG)
    return fail(std::move(message), "Free some disk space and try again.", Cause::disk_full);
  return fail(std::move(message), {}, code == ENOENT ? Cause::missing : Cause::other);
}

std::unexpected<Error> system_error(std::string_view action, std::string_view subject) {
  return system_error(action, subject, errno);
}

Result<> write_all(int fd, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {  // A parent may hand down a non-blocking stdout.
      pollfd writable{fd, POLLOUT, 0};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return system_error("write", name);
    }
  }
  return {};
}

bool read_some(int fd, const std::function<void(std::string_view)>& take) {
  std::array<char, 65536> block;  // NOLINT(*-member-init): filled by read
  const ssize_t size = read(fd, block.data(), block.size());
  if (size < 0) return errno == EINTR || errno == EAGAIN;
  if (size > 0) take({block.data(), static_cast<std::size_t>(size)});
  return size > 0;
}

bool read_lines(int fd, framing::LineSplitter& lines, const framing::LineSplitter::Take& take) {
  const bool open = read_some(fd, [&](std::string_view bytes) { lines.feed(bytes, take); });
  if (!open) lines.finish(take);
  return open;
}

Poller::Poller(std::stop_token stop)
    : wake_(eventfd(0, EFD_CLOEXEC)),
      stop_(std::move(stop)),
      on_stop_(stop_, [this] { eventfd_write(wake_.get(), 1); }) {}

Poller::Outcome Poller::wait(std::span<pollfd> fds, Deadline deadline) {
  std::vector all(fds.size() + 1, pollfd{wake_.get(), POLLIN, 0});
  std::ranges::copy(fds, all.begin() + 1);
  // The deadline is checked first, so that a descriptor which is always ready cannot outlast it.
  while (!stop_.stop_requested()) {
    if (Clock::now() >= deadline) return Outcome::timed_out;
    if (::poll(all.data(), fds.size() + 1, milliseconds_until(deadline)) <= 0) continue;
    if (all[0].revents != 0) break;
    std::copy_n(all.begin() + 1, fds.size(), fds.begin());
    return Outcome::ready;
  }
  return Outcome::stopped;
}

Poller::Outcome Poller::wait(int fd, short events, Deadline deadline) {
  pollfd one{fd, events, 0};
  return wait({&one, 1}, deadline);
}

}  // namespace rein::os
