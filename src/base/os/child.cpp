#include "base/os/child.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "base/os/linux/reaper.hpp"
#include "base/os/process.hpp"
#include "base/os/spawn.hpp"

namespace rein::os {

Result<std::unique_ptr<Child>> Child::start(const Program& program, const Fd& errors) {
  Reaper* reaper = REIN_TRY(Reaper::instance());
  Pipe in = REIN_TRY(make_pipe());
  Pipe out = REIN_TRY(make_pipe());
  std::unique_ptr<Child> child(new Child);
  child->marker_ = reaper->new_marker();
  child->pid_ = REIN_TRY(
      spawn(program, std::array{in.read.get(), out.write.get(), errors.get()}, child->marker_));
  child->exited_ = Fd(static_cast<int>(syscall(SYS_pidfd_open, child->pid_, 0)));
  child->input = std::move(in.write);
  child->output = std::move(out.read);
  for (const Fd* end : {&child->input, &child->output}) fcntl(end->get(), F_SETFL, O_NONBLOCK);
  return child;
}

std::optional<int> Child::end(Deadline patience) {
  if (pid_ < 0) return std::nullopt;
  const auto exits_by = [this](Deadline deadline) {
    return Poller({}).wait(exited(), POLLIN, deadline) == Poller::Outcome::ready;
  };
  const bool by_itself = exits_by(patience);
  if (!by_itself) {
    signal_session(pid_, SIGTERM);
    exits_by(after(grace_after_timeout));
  }
  signal_session(pid_, SIGKILL);  // What it has started goes with it.
  kill_marked(marker_);
  const int code = wait_for(pid_);
  if (const auto reaper = Reaper::instance()) (*reaper)->leader_ended(pid_);
  pid_ = -1;
  return by_itself ? std::optional(code) : std::nullopt;
}

}  // namespace rein::os
