#include "base/os/spawn.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "base/os/environment.hpp"
#include "base/os/fd.hpp"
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

/// By the system call, since a sanitizer's `sigaction` would change its table in the parent.
void restore_signals() {
  constexpr std::array<std::uint64_t, 4> zeros{};  // The default action, and the empty set.
  for (int number = 1; number < NSIG; ++number)
    syscall(SYS_rt_sigaction, number, zeros.data(), nullptr, sizeof zeros[0]);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, zeros.data(), nullptr, sizeof zeros[0]);
}

/// All that a child needs, made beforehand: it shares its parent's memory until it has exec'd, so
/// it must not allocate or lock.
struct SpawnPlan {
  const Program& program;
  std::span<const int> fds;
  const char* path;
  char* const* argv;
  char* const* env;
  Reaper* reaper;  ///< Null for a program that outlives rein.
};

/// Gives the child its descriptors, and closes all others but `report`, which it may move.
bool hand_over(const SpawnPlan& launch, int& report) {
  const bool on_terminal = launch.program.terminal >= 0;
  const int count = on_terminal ? STDERR_FILENO + 1 : static_cast<int>(launch.fds.size());
  if (report < count) report = fcntl(report, F_DUPFD_CLOEXEC, count);
  if (on_terminal && ioctl(launch.program.terminal, TIOCSCTTY, 0) != 0) return false;
  for (int to = 0; to < count; ++to) {
    const int from =
        on_terminal ? launch.program.terminal : launch.fds[static_cast<std::size_t>(to)];
    if ((from == to ? fcntl(to, F_SETFD, 0) : dup2(from, to)) < 0) return false;
  }
  if (report != count && dup3(report, count, O_CLOEXEC) < 0) return false;
  report = count;
  closefrom(count + 1);
  return true;
}

/// Writes `errno` to `report` if it fails: under TSan or an emulator, vfork shares no memory.
[[noreturn]] void become(const SpawnPlan& launch, int report) {
  setsid();
  // The reaper sleeps while this process has the lifeline, so no kill can come between.
  if (launch.reaper != nullptr) launch.reaper->watch(getpid());
  const std::string& folder = launch.program.cwd;
  const int trap = launch.program.write_trap;
  if ((trap < 0 || enter_write_trap(trap)) && hand_over(launch, report) &&
      (folder.empty() || chdir(folder.c_str()) == 0)) {
    restore_signals();
    execve(launch.path, launch.argv, launch.env);
  }
  const int code = errno;
  std::ignore = write(report, &code, sizeof code);
  _exit(127);
}

/// Not posix_spawn, whose child can neither name itself to the reaper nor take a terminal.
pid_t start(const SpawnPlan& launch, int report) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);  // No handler may run in the child.
  const pid_t pid = vfork();  // NOLINT(bugprone-unsafe-functions): posix_spawn waits just as long
  if (pid == 0) become(launch, report);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return pid;
}

}  // namespace

Result<pid_t> spawn(const Program& program, std::span<const int> fds, const std::string& marker) {
  for (const std::string& argument : program.argv)
    if (argument.contains('\0')) return fail("a command cannot hold a NUL byte");
  const std::string& name = program.argv.front();
  const auto path = name.contains('/') ? name : find_program(name);
  if (!path) return fail(fmt::format("{} is not on PATH", name), "Install it.", Cause::missing);
  std::vector<std::string> variables = environment_with(program.env);
  if (!marker.empty()) variables.push_back(marker);
  const std::vector<char*> argv = c_strings(program.argv);
  const std::vector<char*> env = c_strings(variables);
  Reaper* reaper = REIN_TRY(Reaper::instance());
  Pipe report = REIN_TRY(make_pipe());

  const pid_t pid = start(
      {program, fds, path->c_str(), argv.data(), env.data(), program.outlives ? nullptr : reaper},
      report.write.get());
  if (pid < 0) return system_error("start", name);
  report.write.close();
  int code = 0;
  while (read(report.read.get(), &code, sizeof code) < 0 && errno == EINTR) continue;
  if (code == 0) return pid;
  wait_for(pid);
  reaper->leader_ended(pid);
  return system_error("start", name, code);
}

int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace rein::os
