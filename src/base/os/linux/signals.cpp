#include "base/os/linux/signals.hpp"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

namespace rein::os {
namespace {

std::atomic<void (*)()> sudden_end = nullptr;

void end_suddenly() {
  if (const auto act = sudden_end.load()) act();
}

Fd block_and_watch() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGINT);
  sigaddset(&set, SIGTERM);
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&set, SIGHUP);  // Respect nohup.
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  return Fd(signalfd(-1, &set, SFD_CLOEXEC));
}

}  // namespace

void prepare_process() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd)
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
}

void before_sudden_end(void (*last_act)()) {
  sudden_end = last_act;
  struct sigaction action{};
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_ONSTACK);
  action.sa_handler = [](int number) {
    end_suddenly();
    raise(number);
  };
  for (const int number : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGQUIT, SIGSEGV})
    sigaction(number, &action, nullptr);
}

Interrupts::Interrupts()
    : signals_(block_and_watch()), thread_([this](const std::stop_token& done) { watch(done); }) {}

std::stop_token Interrupts::token() {
  const std::scoped_lock lock(mutex_);
  return source_.get_token();
}

bool Interrupts::resume() {
  const std::scoped_lock lock(mutex_);
  if (must_exit_) return false;
  if (source_.stop_requested()) source_ = {};
  resumed_.notify_all();
  return true;
}

void Interrupts::watch(const std::stop_token& done) {
  Poller poller(done);
  while (poller.wait(signals_.get(), POLLIN, never) == Poller::Outcome::ready) {
    signalfd_siginfo info{};
    if (read(signals_.get(), &info, sizeof info) <= 0) continue;
    std::unique_lock lock(mutex_);
    must_exit_ = info.ssi_signo != SIGINT;
    source_.request_stop();
    const bool resumed = resumed_.wait_for(lock, done, std::chrono::seconds(2),
                                           [&] { return !source_.stop_requested(); });
    if (resumed || done.stop_requested()) continue;
    end_suddenly();
    _exit(exit_interrupted);
  }
}

}  // namespace rein::os
