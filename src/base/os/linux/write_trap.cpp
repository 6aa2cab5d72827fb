#include "base/os/linux/write_trap.hpp"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <re2/re2.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstring>

#include "base/os/files.hpp"
#include "base/os/linux/reaper.hpp"

namespace rein::os {
namespace {

// These three are newer than Debian 12's headers.
constexpr int sys_fchmodat2 = 452;
constexpr unsigned long set_listener_flags = SECCOMP_IOW(4, __u64);
constexpr unsigned long wake_on_this_core = 1;

#ifdef __x86_64__
constexpr unsigned native_architecture = AUDIT_ARCH_X86_64;
#else
constexpr unsigned native_architecture = AUDIT_ARCH_AARCH64;
#endif

constexpr unsigned writing_flags = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;
constexpr int none = -1;

/// Which arguments of a system call name a path.
struct Operand {
  int folder = none;
  int name = none;
};

using Kind = WriteTrap::Write::Kind;

struct TrappedCall {
  int number;
  Operand path;
  Operand source;
  bool follows_link = false;
  int open_flags = none;  ///< The argument that tells whether it opens for writing.
  Kind kind = Kind::other;
};

constexpr auto trapped_calls = std::to_array<TrappedCall>({
    {SYS_openat, {0, 1}, {}, true, 2, Kind::content},
    {SYS_openat2, {0, 1}, {}, true, none, Kind::content},
    {SYS_truncate, {none, 0}, {}, true},
    {SYS_fchmod, {0, none}, {}, true},
    {SYS_fchmodat, {0, 1}, {}, true},
    {sys_fchmodat2, {0, 1}, {}, true},
    {SYS_utimensat, {0, 1}, {}, true, none, Kind::times},
    {SYS_unlinkat, {0, 1}},
    {SYS_mkdirat, {0, 1}},
    {SYS_mknodat, {0, 1}},
    {SYS_symlinkat, {1, 2}},
    {SYS_linkat, {2, 3}, {0, 1}},
    {SYS_renameat, {2, 3}, {0, 1}, false, none, Kind::content},
    {SYS_renameat2, {2, 3}, {0, 1}, false, none, Kind::content},
#ifdef __x86_64__
    {SYS_open, {none, 0}, {}, true, 1, Kind::content},
    {SYS_creat, {none, 0}, {}, true, none, Kind::content},
    {SYS_chmod, {none, 0}, {}, true},
    {SYS_utime, {none, 0}, {}, true, none, Kind::times},
    {SYS_utimes, {none, 0}, {}, true, none, Kind::times},
    {SYS_unlink, {none, 0}},
    {SYS_rmdir, {none, 0}},
    {SYS_mkdir, {none, 0}},
    {SYS_mknod, {none, 0}},
    {SYS_symlink, {none, 1}},
    {SYS_link, {none, 1}, {none, 0}},
    {SYS_rename, {none, 1}, {none, 0}, false, none, Kind::content},
#endif
});

struct TrapFilter {
  std::array<sock_filter, 8 + (5 * trapped_calls.size())> code{};
  unsigned short size = 0;

  constexpr TrapFilter() {
    const auto add = [this](sock_filter step) { code[size++] = step; };
    const auto load = [&](std::size_t offset) {
      add(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<unsigned>(offset)));
    };
    const auto give = [&](unsigned verdict) { add(BPF_STMT(BPF_RET | BPF_K, verdict)); };
    const auto unless_equal_skip = [&](unsigned value, unsigned char steps) {
      add(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, steps));
    };
    // The calls of another architecture, and those through io_uring, would go unseen.
    load(offsetof(seccomp_data, arch));
    add(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, native_architecture, 1, 0));
    give(SECCOMP_RET_ERRNO | ENOSYS);
    load(offsetof(seccomp_data, nr));
    unless_equal_skip(SYS_io_uring_setup, 1);
    give(SECCOMP_RET_ERRNO | ENOSYS);
    for (const TrappedCall& call : trapped_calls) {
      unless_equal_skip(call.number, call.open_flags == none ? 1 : 4);
      if (call.open_flags != none) {
        load(offsetof(seccomp_data, args) + (sizeof(__u64) * call.open_flags));
        add(BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, writing_flags, 1, 0));
        give(SECCOMP_RET_ALLOW);
      }
      give(SECCOMP_RET_USER_NOTIF);
    }
    give(SECCOMP_RET_ALLOW);
  }
};

/// One byte, with room for a descriptor and the sender's credentials.
struct Envelope {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int)) + CMSG_SPACE(sizeof(ucred))> control{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
};

/// A paused process, seen through /proc.
class TrappedThread {
 public:
  explicit TrappedThread(const seccomp_notif& call)
      : call_(call), proc_(fmt::format("/proc/{}", call.pid)) {}

  /// Returns an empty path if the system call is certain to fail.
  [[nodiscard]] Result<std::string> path(Operand operand, bool follows_link) const {
    if (operand.folder == none && operand.name == none) return "";
    std::string name = operand.name == none ? "" : REIN_TRY(text(operand.name));
    // Resolved in this process, these links would lead to rein's own files.
    static const RE2 own_link(R"((?s)/(?:proc/(?:thread-)?self|dev)(/fd/\d+|/cwd|/root)(/.*)?)",
                              RE2::Latin1);
    if (std::string link, rest; (name.starts_with("/proc/") || name.starts_with("/dev/fd/")) &&
                                RE2::FullMatch(name, own_link, &link, &rest)) {
      name = link_target(proc_ + link).value_or("") + rest;
    } else if (!name.starts_with('/')) {
      const int folder = operand.folder == none ? AT_FDCWD : argument<int>(operand.folder);
      const auto base =
          link_target(folder == AT_FDCWD ? proc_ + "/cwd" : fmt::format("{}/fd/{}", proc_, folder));
      if (!base && errno == EACCES)
        return fail("a program does not let rein see which files it changes");
      // The kernel has resolved that folder already, which saves most of the work.
      const bool is_plain = !name.empty() && !name.contains('/') && name != "." && name != ".." &&
                            base && base->starts_with('/') && base != "/";
      name = base.value_or("") + "/" + name;
      if (is_plain && !(follows_link && link_target(proc_ + "/root" + name))) return name;
    }
    return name.starts_with('/') ? resolve(std::move(name), follows_link) : "";
  }

  /// openat2 keeps its flags in memory, where the filter cannot read them.
  [[nodiscard]] bool only_reads() const {
    __u64 flags = 0;
    return call_.data.nr == SYS_openat2 && read(2, &flags, sizeof flags) == sizeof flags &&
           (flags & writing_flags) == 0;
  }

 private:
  template <class T>
  [[nodiscard]] T argument(int index) const {
    return static_cast<T>(call_.data.args[index]);
  }

  ssize_t read(int index, void* into, std::size_t size) const {
    const iovec local{into, size};
    const iovec remote{std::bit_cast<void*>(argument<std::uintptr_t>(index)), size};
    return process_vm_readv(static_cast<pid_t>(call_.pid), &local, 1, &remote, 1, 0);
  }

  [[nodiscard]] Result<std::string> text(int index) const {
    std::array<char, PATH_MAX + 1> bytes{};
    if (read(index, bytes.data(), PATH_MAX) < 0 && errno != EFAULT)
      return system_error("read", "which file a program changes");
    return std::string(bytes.data());
  }

  /// Returns an empty string if the path does not exist.
  [[nodiscard]] std::string real_path(const std::string& path) const {
    const open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    const Fd root(open((proc_ + "/root").c_str(), O_PATH | O_CLOEXEC));
    Fd found;
    // The kernel gives up on `..` when something is renamed meanwhile.
    do {
      found =
          Fd(static_cast<int>(syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof how)));
    } while (!found && errno == EAGAIN);
    return found ? link_target(fmt::format("/proc/self/fd/{}", found.get())).value_or("") : "";
  }

  [[nodiscard]] std::string resolve(std::string path, bool follows_link) const {
    for (int links = 0; links < 40; ++links) {
      while (path.size() > 1 && path.ends_with('/')) path.pop_back();
      const std::string name = path.substr(path.rfind('/'));
      if (name == "/." || name == "/..") return real_path(path);
      const std::string folder = real_path(parent_of(path));
      if (folder.empty()) return {};
      path = (folder == "/" ? "" : folder) + name;
      const auto target = follows_link ? link_target(proc_ + "/root" + path) : std::nullopt;
      if (!target) return path;
      path = target->starts_with('/') ? *target : folder + "/" + *target;
    }
    return {};
  }

  const seccomp_notif& call_;
  std::string proc_;
};

Result<> examine(const seccomp_notif& paused, const WriteTrap::Handler& handler) {
  const auto* call = std::ranges::find(trapped_calls, paused.data.nr, &TrappedCall::number);
  const TrappedThread caller(paused);
  if (call == trapped_calls.end() || caller.only_reads()) return {};
  WriteTrap::Write write{.kind = call->kind};
  write.path = REIN_TRY(caller.path(call->path, call->follows_link));
  write.source = REIN_TRY(caller.path(call->source, false));
  return write.path.empty() ? Result<>() : handler(write);
}

void answer(const Fd& listener, const WriteTrap::Handler& handler) {
  seccomp_notif paused{};
  if (ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_RECV, &paused) != 0) return;
  seccomp_notif_resp response{.id = paused.id};
  if (const auto examined = catching([&] { return examine(paused, handler); }))
    response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  else
    response.error = examined.error().cause == Cause::disk_full ? -ENOSPC : -EACCES;
  ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_SEND, &response);
}

}  // namespace

bool enter_write_trap(int socket) {
  TrapFilter filter;
  const sock_fprog program{filter.size, filter.code.data()};
  const auto install = [&](unsigned long flags) {
    return static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                    SECCOMP_FILTER_FLAG_NEW_LISTENER | flags, &program));
  };
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return false;
  // Since Linux 5.19, a signal need not interrupt a call whose file is being saved.
  int listener = install(SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
  if (listener < 0 && errno == EINVAL) listener = install(0);
  if (listener < 0) return false;
  Envelope envelope;
  envelope.message.msg_controllen = CMSG_SPACE(sizeof listener);
  cmsghdr* rights = CMSG_FIRSTHDR(&envelope.message);
  *rights = {
      .cmsg_len = CMSG_LEN(sizeof listener), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), &listener, sizeof listener);
  return sendmsg(socket, &envelope.message, MSG_NOSIGNAL) == 1;
}

Result<std::unique_ptr<WriteTrap>> WriteTrap::start(Handler handler) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return system_error("create", "a socket");
  std::unique_ptr<WriteTrap> trap(new WriteTrap());
  trap->handler_ = std::move(handler);
  trap->own_end_ = Fd(ends[0]);
  trap->child_end_ = Fd(ends[1]);
  const int on = 1;
  setsockopt(ends[0], SOL_SOCKET, SO_PASSCRED, &on, sizeof on);
  trap->thread_ = std::jthread(std::bind_front(&WriteTrap::serve, trap.get()));
  return trap;
}

/// Accepts every program that is waiting to enter the trap. Needs the mutex.
void WriteTrap::accept() {
  while (true) {
    Envelope envelope;
    if (recvmsg(own_end_.get(), &envelope.message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) != 1) return;
    Listener& listener = listeners_.emplace_back(Listener{.number = programs_++});
    for (cmsghdr* part = CMSG_FIRSTHDR(&envelope.message); part != nullptr;
         part = CMSG_NXTHDR(&envelope.message, part)) {
      int first = 0;  // The descriptor, or the process id that the credentials start with.
      std::memcpy(&first, CMSG_DATA(part), sizeof first);
      if (part->cmsg_type == SCM_RIGHTS) listener.fd = Fd(first);
      if (part->cmsg_type == SCM_CREDENTIALS) listener.leader = first;
    }
    ioctl(listener.fd.get(), set_listener_flags, wake_on_this_core);  // Only for speed.
  }
}

void WriteTrap::serve(const std::stop_token& stop) {
  Poller poller(stop);
  std::unique_lock lock(mutex_);
  while (true) {
    accept();
    std::vector<pollfd> fds;
    fds.reserve(listeners_.size() + 1);
    for (const Listener& listener : listeners_) fds.push_back({listener.fd.get(), POLLIN, 0});
    fds.push_back({own_end_.get(), POLLIN, 0});
    lock.unlock();
    if (poller.wait(fds, never) == Poller::Outcome::stopped) return;
    lock.lock();
    for (std::size_t i = fds.size() - 1; i-- > 0;) {
      if ((fds[i].revents & POLLIN) != 0)
        answer(listeners_[i].fd, handler_);
      else if (fds[i].revents != 0)
        listeners_.erase(listeners_.begin() + static_cast<long>(i));
    }
  }
}

std::size_t WriteTrap::programs() {
  // Only the serving thread accepts programs, since it must poll each of them afterwards.
  for (pollfd waiting{own_end_.get(), POLLIN, 0};; std::this_thread::yield()) {
    const std::scoped_lock lock(mutex_);
    if (poll(&waiting, 1, 0) == 0) return programs_;
  }
}

void WriteTrap::kill_since(std::size_t count) {
  if (programs() == count) return;
  const std::scoped_lock lock(mutex_);
  for (const Listener& listener : listeners_) {
    pollfd ended{listener.fd.get(), 0, 0};
    if (listener.number >= count && listener.leader > 1 && poll(&ended, 1, 0) == 0)
      signal_session(listener.leader, SIGKILL);
  }
}

}  // namespace rein::os
