#include <fcntl.h>
#include <linux/capability.h>
#include <net/if.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <memory>

#include "base/os/files.hpp"
#include "base/os/subprocess.hpp"
#include "workspace/sandbox/self_restriction.hpp"

namespace rein::sandbox {
namespace {

bool put(const char* path, const std::string& text) {
  const auto file = os::open_file(path, O_WRONLY);
  return file && os::write_all(file->get(), text, path);
}

bool unshare_network() {
  if (!unshare_as_self(CLONE_NEWNET)) return false;
  const os::Fd handle(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq loopback{.ifr_ifrn = {.ifrn_name = "lo"}, .ifr_ifru = {.ifru_flags = IFF_UP}};
  return ioctl(handle.get(), SIOCSIFFLAGS, &loopback) == 0;
}

Result<> drop_capabilities() {
  // Where the bounding set cannot be emptied, no_new_privs keeps it from mattering.
  for (int capability = 0; prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0; ++capability) continue;
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> none{};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && syscall(SYS_capset, &header, none.data()) == 0)
    return {};
  return os::system_error("drop", "capabilities");
}

class SyscallFilter {
 public:
  SyscallFilter() {
    // The socket calls of 32-bit programs cannot be told apart.
    check(seccomp_attr_set(filter_.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)));
  }

  void refuse(int call, int code, std::initializer_list<scmp_arg_cmp> when = {}) {
    check(seccomp_rule_add_array(filter_.get(), SCMP_ACT_ERRNO(code), call,
                                 static_cast<unsigned>(when.size()), when.begin()));
  }

  /// The kernel ignores the upper half of an `int` argument, so a filter has to as well.
  static scmp_arg_cmp is(unsigned argument, scmp_datum_t value, scmp_datum_t mask = UINT32_MAX) {
    return {argument, SCMP_CMP_MASKED_EQ, mask, value};
  }

  Result<> enforce() {
    if (failure_ == 0) check(seccomp_load(filter_.get()));
    if (failure_ != 0) return os::system_error("load", "the seccomp filter", -failure_);
    return {};
  }

 private:
  void check(int code) { failure_ = failure_ != 0 ? failure_ : code; }

  std::unique_ptr<void, void (*)(void*)> filter_{seccomp_init(SCMP_ACT_ALLOW), seccomp_release};
  int failure_ = 0;
};

}  // namespace

bool unshare_as_self(int flags) {
  const uid_t user = geteuid();
  const gid_t group = getegid();
  return unshare(flags) == 0 ||
         (unshare(CLONE_NEWUSER | flags) == 0 && put("/proc/self/setgroups", "deny") &&
          put("/proc/self/uid_map", fmt::format("{0} {0} 1", user)) &&
          put("/proc/self/gid_map", fmt::format("{0} {0} 1", group)));
}

bool enter_own_network() {
  // Try in a child first: some systems allow the first, irreversible step and refuse the rest.
  const pid_t trial = fork();
  if (trial == 0) _exit(unshare_network() ? 0 : 1);
  return trial > 0 && os::wait_for(trial) == 0 && unshare_network();
}

Result<> drop_privileges(Sockets allowed) {
  REIN_TRY(drop_capabilities());
  SyscallFilter filter;
  // io_uring makes sockets unseen by seccomp, and the kernel's keyring is a credential store.
  for (const int call :
       {SCMP_SYS(io_uring_setup), SCMP_SYS(keyctl), SCMP_SYS(add_key), SCMP_SYS(request_key)})
    filter.refuse(call, ENOSYS);
  for (const int request : {TIOCSTI, TIOCLINUX})
    filter.refuse(SCMP_SYS(ioctl), EPERM, {SyscallFilter::is(1, request)});
  if (const int version = landlock_version(); version == 1 || version == 2)
    filter.refuse(SCMP_SYS(truncate), EACCES);

  // A network namespace does not confine other families, such as vsock.
  filter.refuse(SCMP_SYS(socket), EAFNOSUPPORT, {{0, SCMP_CMP_GT, AF_NETLINK, 0}});
  for (int family = AF_UNIX; family < AF_NETLINK; ++family) {
    const bool internet = family == AF_INET || family == AF_INET6;
    if (internet ? allowed.internet : family == AF_UNIX && allowed.unix_domain) continue;
    filter.refuse(SCMP_SYS(socket), internet ? ENETUNREACH : EAFNOSUPPORT,
                  {{0, SCMP_CMP_EQ, static_cast<scmp_datum_t>(family), 0}});
  }
  // One of a pair of datagram sockets can still send to any address.
  for (const int type : {SOCK_DGRAM, SOCK_RAW})
    if (!allowed.unix_domain)
      filter.refuse(SCMP_SYS(socketpair), EAFNOSUPPORT, {SyscallFilter::is(1, type, 0xF)});
  return filter.enforce();
}

}  // namespace rein::sandbox
