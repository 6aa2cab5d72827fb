#pragma once

#include <poll.h>

#include <functional>
#include <span>
#include <stop_token>
#include <string_view>
#include <utility>

#include "base/framing/line_splitter.hpp"
#include "base/result.hpp"
#include "base/time.hpp"

namespace rein::os {

/// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { close(); }

  void close();
  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

struct Pipe {
  Fd read;
  Fd write;
};
Result<Pipe> make_pipe();

/// A file without a name, which never reaches the disk.
Fd memory_file();

/// Builds the error "cannot ACTION SUBJECT: reason", with the cause and hint that `code` implies.
std::unexpected<Error> system_error(std::string_view action, std::string_view subject, int code);

/// As above, for the current `errno`.
std::unexpected<Error> system_error(std::string_view action, std::string_view subject);

/// `name` is for the error message.
Result<> write_all(int fd, std::string_view bytes, std::string_view name);

/// Reads once and passes any bytes to `take`. Returns false at the end of the stream.
bool read_some(int fd, const std::function<void(std::string_view)>& take);

/// Like `read_some`, but passes on complete lines, and at the end of the stream an unfinished one.
bool read_lines(int fd, framing::LineSplitter& lines, const framing::LineSplitter::Take& take);

/// `poll` that a stop token interrupts.
class Poller {
 public:
  enum class Outcome { ready, timed_out, stopped };

  explicit Poller(std::stop_token stop);

  /// Negative descriptors are skipped.
  Outcome wait(std::span<pollfd> fds, Deadline deadline);
  Outcome wait(int fd, short events, Deadline deadline);

 private:
  Fd wake_;
  std::stop_token stop_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace rein::os
