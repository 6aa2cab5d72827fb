#include "base/os/stdio_child.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace rein::os {

Result<std::unique_ptr<StdioChild>> StdioChild::start(const Program& program, ChildLog& log) {
  Pipe in = REIN_TRY(make_pipe());
  Pipe out = REIN_TRY(make_pipe());
  Pipe err = REIN_TRY(make_pipe());
  const std::array fds{in.read.get(), out.write.get(), err.write.get()};
  Subprocess process = REIN_TRY(Subprocess::start(program, fds, Subprocess::Marker::own));
  fcntl(in.write.get(), F_SETFL, O_NONBLOCK);
  std::unique_ptr<StdioChild> child(new StdioChild(std::move(process), log));
  child->input_ = std::move(in.write);
  child->output_ = std::move(out.read);
  child->errors_ = std::move(err.read);
  return child;
}

std::optional<std::size_t> StdioChild::write_some(std::string_view bytes) const {
  const ssize_t size = write(input_.get(), bytes.data(), bytes.size());
  if (size < 0 && errno != EAGAIN) return std::nullopt;
  return std::max<ssize_t>(size, 0);
}

bool StdioChild::pump(Poller& poller, Deadline deadline, framing::LineSplitter& lines,
                      const framing::LineSplitter::Take& take, std::span<pollfd> others) {
  // The exit is polled first, so that output written just before it cannot be missed.
  std::vector<pollfd> fds{
      {process_.exit_fd(), POLLIN, 0}, {output_.get(), POLLIN, 0}, {errors_.get(), POLLIN, 0}};
  fds.insert(fds.end(), others.begin(), others.end());
  if (poller.wait(fds, deadline) != Poller::Outcome::ready) return false;
  std::ranges::copy(std::span(fds).last(others.size()), others.begin());
  const bool exited = fds[0].revents != 0;
  const bool wrote_stderr = fds[2].revents != 0;
  if (wrote_stderr) read_stderr();
  if (fds[1].revents == 0) {
    if (exited) lines.finish(take);
    return !exited;
  }
  return read_lines(output_.get(), lines, [&](std::optional<std::string_view> line) {
    // What the child wrote to stderr before a later line of output does not explain its exit.
    if (!wrote_stderr) stderr_tail_.clear();
    stderr_since_output_ = 0;
    take(line);
  });
}

void StdioChild::read_stderr() {
  const auto take = [this](std::string_view bytes) {
    log_.append(bytes);
    stderr_tail_.add(bytes);
    stderr_since_output_ += bytes.size();
  };
  pollfd waiting{errors_.get(), POLLIN, 0};
  for (int reads = 0; reads < 16 && errors_ && poll(&waiting, 1, 0) > 0; ++reads)
    if (!read_some(errors_.get(), take)) errors_.close();
}

std::optional<std::string> StdioChild::end(Deadline deadline) {
  const std::optional<int> code = process_.end(deadline);
  read_stderr();
  if (!code) return std::nullopt;
  return stderr_tail_.describe_exit(*code);
}

}  // namespace rein::os
