#include "base/os/linux/write_trap.hpp"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <re2/re2.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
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
#include "base/os/socket.hpp"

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
using Source = WriteTrap::Source;

struct TrappedCall {
  int number;
  Kind kind;
  Operand path;
  Operand source;
  bool follows_link = false;
  int flags = none;  ///< The arguments that hold the flags and the mode.
  int mode = none;
};

constexpr auto trapped_calls = std::to_array<TrappedCall>({
    {SYS_openat, Kind::open, {0, 1}, {}, true, 2, 3},
    {SYS_openat2, Kind::open, {0, 1}, {}, true},
    {SYS_truncate, Kind::other, {none, 0}, {}, true},
    {SYS_fchmod, Kind::set_mode, {0, none}, {}, true, none, 1},
    {SYS_fchmodat, Kind::set_mode, {0, 1}, {}, true, none, 2},
    {sys_fchmodat2, Kind::set_mode, {0, 1}, {}, true, none, 2},
    {SYS_utimensat, Kind::set_times, {0, 1}, {}, true},
    {SYS_unlinkat, Kind::remove, {0, 1}, {}, false, 2},
    {SYS_mkdirat, Kind::make_folder, {0, 1}},
    {SYS_mknodat, Kind::other, {0, 1}},
    {SYS_symlinkat, Kind::make_link, {1, 2}},
    {SYS_linkat, Kind::other, {2, 3}, {0, 1}},
    {SYS_renameat, Kind::rename, {2, 3}, {0, 1}},
    {SYS_renameat2, Kind::rename, {2, 3}, {0, 1}, false, 4},
    {SYS_connect, Kind::other},
    {SYS_execve, Kind::execute},
#ifdef __x86_64__
    {SYS_open, Kind::open, {none, 0}, {}, true, 1, 2},
    {SYS_creat, Kind::open, {none, 0}, {}, true, none, 1},
    {SYS_chmod, Kind::set_mode, {none, 0}, {}, true, none, 1},
    {SYS_utime, Kind::set_times, {none, 0}, {}, true},
    {SYS_utimes, Kind::set_times, {none, 0}, {}, true},
    {SYS_unlink, Kind::remove, {none, 0}},
    {SYS_rmdir, Kind::remove_folder, {none, 0}},
    {SYS_mkdir, Kind::make_folder, {none, 0}},
    {SYS_mknod, Kind::other, {none, 0}},
    {SYS_symlink, Kind::make_link, {none, 1}},
    {SYS_link, Kind::other, {none, 1}, {none, 0}},
    {SYS_rename, Kind::rename, {none, 1}, {none, 0}},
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
      const bool may_only_read = call.kind == Kind::open && call.flags != none;
      unless_equal_skip(call.number, may_only_read ? 4 : 1);
      if (may_only_read) {
        load(offsetof(seccomp_data, args) + (sizeof(__u64) * call.flags));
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

std::optional<std::string> link_at(const Fd& folder, const std::string& name) {
  std::array<char, PATH_MAX> target;  // NOLINT(*-member-init): filled by readlinkat
  const ssize_t size = readlinkat(folder.get(), name.c_str(), target.data(), target.size());
  if (size < 0) return std::nullopt;
  return std::string(target.data(), static_cast<std::size_t>(size));
}

/// The folder in /proc of the latest caller. It stays open, because the next call is likely to come
/// from the same thread, and a lookup in /proc is slow.
class ProcFolder {
 public:
  void select(unsigned thread) {
    if (std::exchange(thread_, thread) != thread) folder_.close();
  }

  /// Runs `use`, which gets the folder and returns something false if it fails. The thread's id may
  /// have been reused, so a failure with a folder from an earlier call is tried again.
  template <class Use>
  auto with(Use use) {
    if (folder_)
      if (auto result = use(folder_)) return result;
    folder_ = Fd(open(fmt::format("/proc/{}", thread_).c_str(), O_PATH | O_CLOEXEC));
    return use(folder_);
  }

  std::optional<std::string> link(const std::string& name) {
    return with([&](const Fd& folder) { return link_at(folder, name); });
  }

  /// Valid after a `with` that has succeeded for this call.
  [[nodiscard]] const Fd& fd() const { return folder_; }

 private:
  unsigned thread_ = 0;
  Fd folder_;
};

/// A paused process, seen through /proc.
class TrappedThread {
 public:
  TrappedThread(const seccomp_notif& call, ProcFolder& proc) : call_(call), proc_(proc) {
    proc_.select(call.pid);
  }

  /// Returns an empty path if the system call is certain to fail.
  [[nodiscard]] Result<std::string> path(Operand operand, bool follows_link) const {
    if (operand.folder == none && operand.name == none) return "";
    std::string name = operand.name == none ? "" : REIN_TRY(text(operand.name));
    // Resolved in this process, these links would lead to rein's own files.
    static const RE2 own_link(R"((?s)/(?:proc/(?:thread-)?self|dev)(/fd/\d+|/cwd|/root)(/.*)?)",
                              RE2::Latin1);
    if (std::string link, rest; (name.starts_with("/proc/") || name.starts_with("/dev/fd/")) &&
                                RE2::FullMatch(name, own_link, &link, &rest)) {
      name = proc_.link(link.substr(1)).value_or("") + rest;
    } else if (!name.starts_with('/')) {
      const int folder = operand.folder == none ? AT_FDCWD : argument<int>(operand.folder);
      const std::string start = folder == AT_FDCWD ? "cwd" : fmt::format("fd/{}", folder);
      const auto base = proc_.link(start);
      if (!base && errno == EACCES)
        return fail("a program does not let rein see which files it changes");
      // The kernel has resolved that folder already, which saves most of the work.
      const bool is_plain = !name.empty() && !name.contains('/') && name != "." && name != ".." &&
                            base && base->starts_with('/') && base != "/";
      const bool is_final = is_plain && !(follows_link && link_at(proc_.fd(), start + "/" + name));
      name = base.value_or("") + "/" + name;
      if (is_final) return name;
    }
    return name.starts_with('/') ? resolve(std::move(name), follows_link) : "";
  }

  /// Describes the call, but for its paths.
  [[nodiscard]] WriteTrap::Write describe(const TrappedCall& call) const {
    WriteTrap::Write write{.kind = call.kind};
    if (call.kind == Kind::open) write.flags = O_WRONLY | O_CREAT | O_TRUNC;  // As `creat` does.
    if (call.flags != none) write.flags = argument<int>(call.flags);
    if (call.mode != none) write.mode = argument<mode_t>(call.mode) & ACCESSPERMS;
    // openat2 keeps its flags in memory, where the filter cannot read them.
    if (open_how how{}; call.number == SYS_openat2 && read(2, &how, sizeof how) == sizeof how) {
      write.flags = static_cast<int>(how.flags);
      write.mode = static_cast<mode_t>(how.mode) & ACCESSPERMS;
    }
    if (call.kind == Kind::remove && (write.flags & AT_REMOVEDIR) != 0)
      write.kind = Kind::remove_folder;
    if (call.kind == Kind::make_link) write.link_target = text(0).value_or("");
    return write;
  }

  /// The port that a `connect` is for, if its address is a loopback one, and otherwise 0.
  [[nodiscard]] int loopback_port() const {
    Address to{.size = std::min<socklen_t>(argument<socklen_t>(2), sizeof(sockaddr_storage))};
    if (read(1, &to.storage, to.size) < 0 ||
        (to.storage.ss_family != AF_INET && to.storage.ss_family != AF_INET6))
      return 0;
    return to.is_loopback() ? ntohs(reinterpret_cast<const sockaddr_in&>(to.storage).sin_port) : 0;
  }

  [[nodiscard]] bool lacks_terminal() const {
    static const RE2 no_terminal(R"(\) \S \d+ \d+ \d+ 0 [^)]*$)", RE2::Latin1);
    return RE2::PartialMatch(read_file(fmt::format("/proc/{}/stat", call_.pid)).value_or(""),
                             no_terminal);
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
    std::array<char, PATH_MAX> bytes;  // NOLINT(*-member-init): filled by read
    // Most names are short, and a longer read would take in a second page.
    for (const std::size_t wanted : {std::size_t{256}, bytes.size()}) {
      const ssize_t size = read(index, bytes.data(), wanted);
      if (size < 0 && errno != EFAULT) return system_error("read", "which file a program changes");
      const std::size_t length = strnlen(bytes.data(), std::max<ssize_t>(size, 0));
      if (length < wanted) return std::string(bytes.data(), length);
    }
    return "";
  }

  /// Opens a path as the caller would find it.
  static Fd find(const Fd& root, const std::string& path) {
    const open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    Fd found;
    // The kernel gives up on `..` when something is renamed meanwhile.
    do {
      found =
          Fd(static_cast<int>(syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof how)));
    } while (!found && errno == EAGAIN);
    return found;
  }

  /// Returns an empty string if nothing was found.
  static std::string real_path(const Fd& found) {
    return found ? link_target(fmt::format("/proc/self/fd/{}", found.get())).value_or("") : "";
  }

  [[nodiscard]] std::string resolve(std::string path, bool follows_link) const {
    const Fd root = proc_.with(
        [](const Fd& folder) { return Fd(openat(folder.get(), "root", O_PATH | O_CLOEXEC)); });
    for (int links = 0; links < 40; ++links) {
      while (path.size() > 1 && path.ends_with('/')) path.pop_back();
      const std::string name = path.substr(path.rfind('/'));
      if (name == "/." || name == "/..") return real_path(find(root, path));
      const Fd parent = find(root, parent_of(path));
      const std::string folder = real_path(parent);
      if (folder.empty()) return {};
      path = (folder == "/" ? "" : folder) + name;
      const auto target = follows_link ? link_at(parent, name.substr(1)) : std::nullopt;
      if (!target) return path;
      path = target->starts_with('/') ? *target : folder + "/" + *target;
    }
    return {};
  }

  const seccomp_notif& call_;
  ProcFolder& proc_;
};

/// Does the work of the opens that every shell makes, and that change nothing. Such a call never
/// runs, so its caller cannot swap the path, and it need not be reported.
WriteTrap::Outcome open_device(const WriteTrap::Write& write, const TrappedThread& caller) {
  if (write.kind != Kind::open || write.from == Source::host ||
      (write.flags & (O_EXCL | O_DIRECTORY | O_PATH)) != 0)
    return {};
  if (write.path == "/dev/tty" && caller.lacks_terminal()) return {ENXIO};
  if (write.path != "/dev/null") return {};
  const int flags = write.flags & (O_ACCMODE | O_APPEND | O_NONBLOCK);
  return {.file = Fd(open("/dev/null", flags | O_CLOEXEC)),
          .close_on_exec = (write.flags & O_CLOEXEC) != 0};
}

Result<WriteTrap::Outcome> examine(const seccomp_notif& paused, Source from, ProcFolder& proc,
                                   const WriteTrap::WriteHandlers& handlers) {
  const auto* call = std::ranges::find(trapped_calls, paused.data.nr, &TrappedCall::number);
  if (call == trapped_calls.end()) return {};
  const TrappedThread caller(paused, proc);
  if (call->number == SYS_connect) {
    if (const int port = from == Source::host ? 0 : caller.loopback_port(); port != 0)
      handlers.connect_to_loopback(port);
    return {};
  }
  WriteTrap::Write write = caller.describe(*call);
  write.from = from;
  // The caller may still change the flags or the path in its memory, so the call is reported.
  const auto without_paths = [&] { return handlers.write({.kind = write.kind, .from = from}); };
  if (write.kind == Kind::open && (write.flags & writing_flags) == 0) return without_paths();
  write.path = REIN_TRY(caller.path(call->path, call->follows_link));
  write.source = REIN_TRY(caller.path(call->source, false));
  if (WriteTrap::Outcome opened = open_device(write, caller); !opened.runs()) return opened;
  return write.path.empty() ? without_paths() : handlers.write(write);
}

void answer(const Fd& listener, Source from, ProcFolder& proc,
            const WriteTrap::WriteHandlers& handlers) {
  seccomp_notif paused{};
  if (ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_RECV, &paused) != 0) return;
  seccomp_notif_resp response{.id = paused.id};
  auto outcome = catching([&] { return examine(paused, from, proc, handlers); });
  if (!outcome) {
    response.error = outcome.error().cause == Cause::disk_full ? -ENOSPC : -EACCES;
  } else if (outcome->runs()) {
    response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  } else if (outcome->file) {
    const seccomp_notif_addfd given{.id = paused.id,
                                    .srcfd = static_cast<__u32>(outcome->file.get()),
                                    .newfd_flags = outcome->close_on_exec ? O_CLOEXEC : 0U};
    response.val = ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_ADDFD, &given);
    if (response.val < 0) response.error = errno == EMFILE ? -EMFILE : -EROFS;
    outcome->file.close();  // Before the caller goes on, so that its copy is the last one.
  } else {
    response.error = -outcome->error.value_or(0);
  }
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

Result<std::unique_ptr<WriteTrap>> WriteTrap::start(WriteHandlers handlers) {
  std::unique_ptr<WriteTrap> trap(new WriteTrap());
  trap->handlers_ = std::move(handlers);
  for (std::size_t i = 0; i < trap->own_ends_.size(); ++i) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
      return system_error("create", "a socket");
    trap->own_ends_.at(i) = Fd(ends[0]);
    trap->child_ends_.at(i) = Fd(ends[1]);
    const int on = 1;
    setsockopt(ends[0], SOL_SOCKET, SO_PASSCRED, &on, sizeof on);
  }
  trap->thread_ = std::jthread(std::bind_front(&WriteTrap::serve, trap.get()));
  return trap;
}

/// Accepts every program that is waiting to enter the trap. Needs the mutex.
void WriteTrap::accept(Source from) {
  const Fd& socket = own_ends_.at(static_cast<std::size_t>(from));
  while (true) {
    Envelope envelope;
    if (recvmsg(socket.get(), &envelope.message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) != 1) return;
    const std::scoped_lock listing(list_mutex_);
    TrappedProgram& listener =
        listeners_.emplace_back(TrappedProgram{.number = programs_++, .from = from});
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
  ProcFolder proc;
  std::vector<pollfd> fds;
  std::unique_lock lock(mutex_);
  while (true) {
    fds.clear();
    for (const TrappedProgram& listener : listeners_) fds.push_back({listener.fd.get(), POLLIN, 0});
    for (const Fd& end : own_ends_) fds.push_back({end.get(), POLLIN, 0});
    lock.unlock();
    if (poller.wait(fds, never) == Poller::Outcome::stopped) return;
    lock.lock();
    const std::size_t polled = listeners_.size();
    for (const Source from : {Source::host, Source::sandbox, Source::terminal})
      if (fds[polled + static_cast<std::size_t>(from)].revents != 0) accept(from);
    for (std::size_t i = polled; i-- > 0;) {
      if ((fds[i].revents & POLLIN) != 0) {
        answer(listeners_[i].fd, listeners_[i].from, proc, handlers_);
      } else if (fds[i].revents != 0) {
        const std::scoped_lock listing(list_mutex_);
        listeners_.erase(listeners_.begin() + static_cast<long>(i));
      }
    }
  }
}

std::size_t WriteTrap::programs() {
  // Only the serving thread accepts programs, since it must poll each of them afterwards.
  std::vector<pollfd> waiting;
  waiting.reserve(own_ends_.size());
  for (const Fd& end : own_ends_) waiting.push_back({end.get(), POLLIN, 0});
  for (;; std::this_thread::yield()) {
    const std::scoped_lock lock(mutex_);
    if (poll(waiting.data(), waiting.size(), 0) == 0) return programs_;
  }
}

std::size_t WriteTrap::alive() const {
  const std::scoped_lock listing(list_mutex_);
  return std::ranges::count_if(listeners_, [](const TrappedProgram& listener) {
    pollfd state{listener.fd.get(), 0, 0};
    return poll(&state, 1, 0) <= 0 || (state.revents & POLLHUP) == 0;
  });
}

void WriteTrap::kill_since(std::size_t count) {
  if (programs() == count) return;
  const std::scoped_lock lock(mutex_);
  for (const TrappedProgram& listener : listeners_) {
    pollfd ended{listener.fd.get(), 0, 0};
    if (listener.number >= count && listener.from != Source::terminal && listener.leader > 1 &&
        poll(&ended, 1, 0) == 0)
      signal_session(listener.leader, SIGKILL);
  }
}

}  // namespace rein::os
