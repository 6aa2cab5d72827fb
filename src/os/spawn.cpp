#include "os/spawn.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

#include <cerrno>
#include <csignal>

#include "os/environment.hpp"
#include "os/fd.hpp"

namespace rein::os {
namespace {

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& s : strings) pointers.push_back(const_cast<char*>(s.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// posix_spawn cannot give a session its controlling terminal.
Result<pid_t> fork_on_terminal(const Program& program, const char* path, char** argv, char** env) {
  const pid_t pid = fork();
  if (pid < 0) return system_error("start", path);
  if (pid > 0) return pid;
  sigset_t none;
  sigemptyset(&none);
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (login_tty(program.terminal) == 0 &&
      (program.cwd.empty() || chdir(program.cwd.c_str()) == 0)) {
    closefrom(STDERR_FILENO + 1);
    execve(path, argv, env);
  }
  _exit(127);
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
  std::vector<char*> argv = c_strings(program.argv);
  std::vector<char*> env = c_strings(variables);
  if (program.terminal >= 0)
    return fork_on_terminal(program, path->c_str(), argv.data(), env.data());

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  int next = 0;
  for (const int fd : fds) posix_spawn_file_actions_adddup2(&files, fd, next++);
  posix_spawn_file_actions_addclosefrom_np(&files, next);
  if (!program.cwd.empty()) posix_spawn_file_actions_addchdir_np(&files, program.cwd.c_str());

  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t pid = 0;
  const int code = posix_spawn(&pid, path->c_str(), &files, &attributes, argv.data(), env.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (code != 0) return system_error("start", name, code);
  return pid;
}

int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace rein::os
