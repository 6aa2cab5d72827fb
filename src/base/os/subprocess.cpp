#include "base/os/subprocess.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "base/os/environment.hpp"
#include "base/os/linux/reaper.hpp"
#include "base/os/linux/write_trap.hpp"

namespace rein::os {
namespace {

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& s : strings) pointers.push_back(const_cast<char*>(s.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// Uses raw system calls, since a sanitizer's `sigaction` would change the parent's handler table.
void restore_signals() {
  constexpr std::array<std::uint64_t, 4> zeros{};  // The default action, and the empty set.
  for (int number = 1; number < NSIG; ++number)
    syscall(SYS_rt_sigaction, number, zeros.data(), nullptr, sizeof zeros[0]);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, zeros.data(), nullptr, sizeof zeros[0]);
}

/// Everything that the child needs, prepared in advance. The child shares its parent's memory until
/// exec, so it must not allocate or lock.
struct SpawnPlan {
  const Program& program;
  std::span<const int> fds;
  bool on_terminal;
  const char* path;
  char* const* argv;
  char* const* env;
  Reaper* reaper;  ///< Null for a program that outlives rein.
};

/// Gives the child its descriptors, and closes all others but `report`, which it may move.
bool install_descriptors(const SpawnPlan& plan, int& report) {
  const int count = static_cast<int>(plan.fds.size());
  if (report < count) report = fcntl(report, F_DUPFD_CLOEXEC, count);
  if (plan.on_terminal && ioctl(plan.program.terminal, TIOCSCTTY, 0) != 0) return false;
  for (int to = 0; to < count; ++to) {
    const int from = plan.fds[static_cast<std::size_t>(to)];
    if ((from == to ? fcntl(to, F_SETFD, 0) : dup2(from, to)) < 0) return false;
  }
  if (report != count && dup3(report, count, O_CLOEXEC) < 0) return false;
  report = count;
  closefrom(count + 1);
  return true;
}

/// Writes `errno` to `report` if it fails: under TSan or an emulator, vfork shares no memory.
[[noreturn]] void exec_child(const SpawnPlan& plan, int report) {
  setsid();
  // The child holds the reaper's pipe open until here, so the reaper cannot miss it if rein dies.
  if (plan.reaper != nullptr) plan.reaper->watch(getpid());
  const std::string& folder = plan.program.cwd;
  const int trap = plan.program.write_trap;
  if ((trap < 0 || enter_write_trap(trap)) && install_descriptors(plan, report) &&
      (folder.empty() || chdir(folder.c_str()) == 0)) {
    restore_signals();
    execve(plan.path, plan.argv, plan.env);
  }
  const int code = errno;
  std::ignore = write(report, &code, sizeof code);
  _exit(127);
}

/// Uses vfork, because a posix_spawn child can neither register with the reaper nor take a
/// terminal.
pid_t vfork_child(const SpawnPlan& plan, int report) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);  // No handler may run in the child.
  const pid_t pid = vfork();  // NOLINT(bugprone-unsafe-functions): posix_spawn waits just as long
  if (pid == 0) exec_child(plan, report);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return pid;
}

}  // namespace

Result<Subprocess> Subprocess::start(const Program& program, std::span<const int> fds,
                                     Marker marker) {
  for (const std::string& argument : program.argv)
    if (argument.contains('\0')) return fail("a command cannot hold a NUL byte");
  const std::string& name = program.argv.front();
  const auto path = name.contains('/') ? name : find_program(name);
  if (!path) return fail(fmt::format("{} is not on PATH", name), "Install it.", Cause::missing);
  Reaper* reaper = REIN_TRY(Reaper::instance());
  Subprocess child;
  std::vector<std::string> variables = environment_with(program.env);
  if (marker == Marker::shared) variables.push_back(reaper->marker());
  if (marker == Marker::own) variables.push_back(child.own_marker_ = reaper->new_marker());
  const std::vector<char*> argv = c_strings(program.argv);
  const std::vector<char*> env = c_strings(variables);
  Pipe report = REIN_TRY(make_pipe());

  const bool on_terminal = program.terminal >= 0 && isatty(program.terminal) != 0;
  child.pid_ = vfork_child({program, fds, on_terminal, path->c_str(), argv.data(), env.data(),
                            program.outlives ? nullptr : reaper},
                           report.write.get());
  if (child.pid_ < 0) return system_error("start", name);
  report.write.close();
  int code = 0;
  while (read(report.read.get(), &code, sizeof code) < 0 && errno == EINTR) continue;
  if (code != 0) {
    child.wait();
    return system_error("start", name, code);
  }
  child.exit_fd_ = Fd(static_cast<int>(syscall(SYS_pidfd_open, child.pid_, 0)));
  if (!child.exit_fd_) return system_error("watch", "the command (Linux 5.3 or later is needed)");
  return child;
}

bool Subprocess::exits_by(Deadline deadline) const {
  return exit_fd_ && Poller({}).wait(exit_fd(), POLLIN, deadline) == Poller::Outcome::ready;
}

void Subprocess::signal(int number) const {
  if (pid_ > 0) signal_session(pid_, number);
}

int Subprocess::wait() {
  const pid_t pid = std::exchange(pid_, -1);
  const int code = wait_for(pid);
  if (const auto reaper = Reaper::instance()) (*reaper)->leader_ended(pid);
  return code;
}

std::optional<int> Subprocess::end(Deadline deadline) {
  if (pid_ < 0) return std::nullopt;
  const bool by_itself = exits_by(deadline);
  if (!by_itself) {
    signal(SIGTERM);
    std::ignore = exits_by(after(grace_after_timeout));
  }
  signal(SIGKILL);
  if (!own_marker_.empty()) kill_marked(own_marker_);
  const int code = wait();
  return by_itself ? std::optional(code) : std::nullopt;
}

int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace rein::os
