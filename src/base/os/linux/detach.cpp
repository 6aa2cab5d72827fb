#include "base/os/linux/detach.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rein::os {
namespace {

constexpr int let_go = SIGUSR1;

/// Performs a signal's default action. Returns only if that action stops the process.
void take_default_action(int number) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, number);
  std::signal(number, SIG_DFL);
  raise(number);
  sigprocmask(SIG_UNBLOCK, &one, nullptr);
  sigprocmask(SIG_BLOCK, &one, nullptr);
}

void mirror(int status) {
  if (WIFEXITED(status)) _exit(WEXITSTATUS(status));
  if (WIFSTOPPED(status)) return take_default_action(WSTOPSIG(status));
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  take_default_action(WTERMSIG(status));
  _exit(128 + WTERMSIG(status));  // The first process of a container survives its own signals.
}

[[noreturn]] void act_as_parent_of(pid_t child, const sigset_t& all) {
  closefrom(STDERR_FILENO + 1);  // The parent must not keep any file lock.
  while (true) {
    siginfo_t sent{};
    const int number = sigwaitinfo(&all, &sent);
    if (number == let_go && sent.si_pid == child) _exit(0);
    // Signals from a terminal reach the whole process group, except SIGHUP.
    const bool only_here = (sent.si_code <= 0 && sent.si_pid != child) || number == SIGHUP;
    if (number > 0 && number != SIGCHLD && only_here) kill(child, number);
    int status = 0;
    for (pid_t pid = 0; number == SIGCHLD && (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;)
      if (pid == child) mirror(status);
  }
}

}  // namespace

Result<ShellDetacher> ShellDetacher::tie() {
  ShellDetacher detacher;
  detacher.parent_ = getpid();
  for (const std::string& name : names_in("/proc/self/fd"))
    if (const auto fd = static_cast<int>(parse_integer(name).value_or(0));
        fd <= STDERR_FILENO || fcntl(fd, F_GETFD) == 0)
      detacher.inherited_.push_back(fd);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  const pid_t child = fork();
  if (child > 0) act_as_parent_of(child, all);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  if (child < 0) return system_error("start", "a process");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != detacher.parent_) raise(SIGKILL);
  return detacher;
}

void ShellDetacher::cut() const {
  prctl(PR_SET_PDEATHSIG, 0);
  setsid();
  // Release the standard streams, since the reader of an inherited pipe waits for it to close.
  if (const auto nothing = open_file("/dev/null", O_RDWR))
    for (const int fd : inherited_) dup2(nothing->get(), fd);
  kill(parent_, let_go);
}

}  // namespace rein::os
