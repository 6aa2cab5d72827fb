#include "base/os/linux/reaper.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstring>
#include <mutex>
#include <new>

#include "base/os/environment.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"

// The helper is forked from a threaded process, so nothing that it runs may allocate or lock.

namespace rein::os {
namespace {

constexpr std::string_view marker_prefix = "REIN_RUN_";
constexpr std::string_view child_prefix = "REIN_CHILD_";

template <class Visit>
void for_each_process(Visit visit) {
  const Fd proc(open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  alignas(dirent64) std::array<char, 8192> block{};
  for (ssize_t size = 0; (size = getdents64(proc.get(), block.data(), block.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(block.data() + at);
      if (const auto pid = parse_integer(entry->d_name)) visit(static_cast<pid_t>(*pid));
      at += entry->d_reclen;
    }
  }
}

bool carries(pid_t pid, std::string_view marker) {
  std::array<char, 32> path{"/proc/"};
  char* end = std::to_chars(path.data() + 6, path.data() + 20, pid).ptr;
  std::ranges::copy("/environ", end);
  const Fd file(open(path.data(), O_RDONLY | O_CLOEXEC));
  std::array<char, 8192> block{};
  for (off_t at = 0;; at += static_cast<off_t>(block.size() - marker.size())) {
    const ssize_t size = pread(file.get(), block.data(), block.size(), at);
    if (size <= 0) return false;
    if (std::string_view(block.data(), static_cast<std::size_t>(size)).contains(marker))
      return true;
  }
}

}  // namespace

void signal_session(pid_t session, int signal) {
  kill(-session, signal);
  for_each_process([&](pid_t pid) {
    if (getsid(pid) == session && getpgid(pid) != session) kill(pid, signal);
  });
}

bool kill_marked(std::string_view marker) {
  bool found = false;
  for_each_process([&](pid_t pid) {
    if (carries(pid, marker) && kill(pid, SIGKILL) == 0) found = true;
  });
  return found;
}

bool started_by_rein() {
  return std::ranges::any_of(environment_with({}), [](const std::string& entry) {
    return entry.starts_with(marker_prefix);
  });
}

void drop_child_markers() {
  std::vector<char*> found;
  for (char** entry = environ; *entry != nullptr; ++entry)
    if (std::string_view(*entry).starts_with(child_prefix)) found.push_back(*entry);
  for (char* entry : found) {
    unsetenv(std::string(entry, std::strcspn(entry, "=")).c_str());
    explicit_bzero(entry, std::strlen(entry));  // /proc shows the original environment block.
  }
}

Result<Reaper*> Reaper::instance() {
  static Reaper reaper;
  REIN_TRY(reaper.started_);
  return &reaper;
}

// The name is unique, so that the commands of a nested rein carry both markers.
Reaper::Reaper()
    : marker_(fmt::format("{}{}=1", marker_prefix, random_id(12))), started_(start()) {}

/// The suffix that all markers of this run share.
std::string_view Reaper::run_id() const {
  return std::string_view(marker_).substr(marker_prefix.size());
}

std::string Reaper::new_marker() const {
  return fmt::format("{}{}_{}", child_prefix, random_id(8), run_id());
}

Result<> Reaper::start() {
  void* shared = mmap(nullptr, sizeof(SharedMemory), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return system_error("start", "the process reaper");
  shared_ = new (shared) SharedMemory{};
  if (getpid() == 1) return {};  // The kernel kills a PID namespace when its first process exits.
  Pipe pipe = REIN_TRY(make_pipe());
  Pipe ready = REIN_TRY(make_pipe());
  helper_ = fork();
  if (helper_ < 0) return system_error("start", "the process reaper");
  if (helper_ == 0) serve(pipe.read.get());
  keepalive_ = std::move(pipe.write);
  // Until the helper has closed this pipe, a signal to rein's process group could kill it too.
  ready.write.close();
  char nothing = 0;
  std::ignore = read(ready.read.get(), &nothing, 1);
  return {};
}

void Reaper::finish() {
  if (helper_ <= 0) return;
  std::ignore = write(keepalive_.get(), "", 1);
  waitpid(std::exchange(helper_, -1), nullptr, 0);
}

void Reaper::watch(pid_t leader) {
  for (auto& slot : shared_->sessions) {
    pid_t old = slot;
    const bool free = old == 0 || (old < 0 && kill(old, 0) != 0);
    if (free && slot.compare_exchange_strong(old, leader)) return;
  }
}

void Reaper::leader_ended(pid_t leader) {
  Table& sessions = shared_->sessions;
  auto* const slot = std::ranges::find(sessions, leader, [](const auto& s) { return s.load(); });
  if (slot != sessions.end()) *slot = kill(-leader, 0) == 0 ? -leader : 0;
}

void Reaper::run_after_crash(std::string_view flag, std::string_view argument) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (flag.size() >= shared_->flag.size() || argument.size() >= shared_->argument.size()) return;
  shared_->argument.at(argument.copy(shared_->argument.data(), argument.size())) = '\0';
  shared_->flag.at(flag.copy(shared_->flag.data(), flag.size())) = '\0';
}

void Reaper::serve(int pipe) const {
  setsid();
  prctl(PR_SET_NAME, "command-reaper");  // Keeps `pkill rein` from matching the helper.
  dup2(pipe, STDIN_FILENO);
  closefrom(STDOUT_FILENO);
  char byte = 0;
  ssize_t got = 0;
  do got = read(STDIN_FILENO, &byte, 1);
  while (got < 0 && errno == EINTR);

  for (const auto& slot : shared_->sessions) {
    const pid_t entry = slot;
    // If a live process has the id of a leader that has exited, the id has been reused.
    if (entry > 0 || (entry < 0 && kill(-entry, 0) != 0)) signal_session(std::abs(entry), SIGKILL);
  }
  // After a crash, a child that was just being started shows its marker only once it has exec'd.
  const int sure_after = got > 0 ? 0 : 10;
  for (int round = 0; round < 100 && (kill_marked(run_id()) || round < sure_after); ++round)
    poll(nullptr, 0, 5);
  if (got <= 0 && shared_->flag.front() != '\0')
    execl("/proc/self/exe", "rein", shared_->flag.data(), shared_->argument.data(), nullptr);
  _exit(0);
}

}  // namespace rein::os
