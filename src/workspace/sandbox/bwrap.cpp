#include "workspace/sandbox/bwrap.hpp"

#include <fcntl.h>
#include <linux/nsfs.h>
#include <linux/openat2.h>
#include <re2/re2.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "base/os/files.hpp"
#include "base/os/subprocess.hpp"
#include "base/text.hpp"
#include "workspace/sandbox/self_restriction.hpp"

namespace rein::sandbox {
namespace {

int open_without_links(const char* path) {
  const open_how how{.flags = O_PATH, .resolve = RESOLVE_NO_SYMLINKS};
  return static_cast<int>(syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how));
}

/// Runs in the child of a threaded process, so it makes only system calls.
bool mount_inside(int mounts, const char* path, Reach reach, bool from_host) {
  constexpr unsigned clone_flags = OPEN_TREE_CLONE | AT_EMPTY_PATH | AT_RECURSIVE;
  // This fails, and need not work, where bubblewrap made no user namespace.
  setns(ioctl(mounts, NS_GET_USERNS), CLONE_NEWUSER);
  // A mount can be cloned only in a namespace that is ours, such as a copy of the host's.
  int tree = from_host && unshare(CLONE_NEWNS) == 0
                 ? open_tree(open_without_links(path), "", clone_flags)
                 : -1;
  if (setns(mounts, CLONE_NEWNS) != 0) return false;
  const int target = open_without_links(path);
  if (!from_host) tree = open_tree(target, reach == Reach::hidden ? "/dev/null" : "", clone_flags);
  // Without MS_PRIVATE, what is later mounted below a clone could also appear on the host.
  mount_attr limits{.attr_set = MOUNT_ATTR_NODEV | MOUNT_ATTR_NOSUID, .propagation = MS_PRIVATE};
  if (reach != Reach::write) limits.attr_set |= MOUNT_ATTR_RDONLY;
  return target >= 0 &&
         mount_setattr(tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &limits, sizeof limits) == 0 &&
         move_mount(tree, "", target, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
}

/// A folder cannot be renamed while it is a mount point anywhere in the namespace, even under
/// another mount. So the pinning mounts are covered by the writable one, and `git mv` across them
/// stays in one file system.
void bind_writable(const Layout& layout, const std::string& top, std::vector<std::string>& argv) {
  const std::size_t before = argv.size();
  for (const auto& [path, reach] : layout.areas)
    if (reach == Reach::write && (path == top || (is_within(path, top) && layout.is_pin(path))))
      argv.insert(argv.end(), {"--bind", path, path});
  if (argv.size() > before + 3) argv.insert(argv.end(), {"--bind", top, top});
}

}  // namespace

std::vector<std::string> bwrap_command(const Layout& layout, const std::string& home,
                                       bool isolate_network) {
  // --die-with-parent would follow the starting thread. The helper exits when its input ends
  // instead.
  std::vector<std::string> argv{"bwrap",      "--unshare-pid", "--unshare-ipc",
                                "--as-pid-1", "--cap-drop",    "ALL"};
  // The helper needs this to empty the bounding set, which bubblewrap does not do for root.
  if (geteuid() == 0) argv.insert(argv.end(), {"--cap-add", "CAP_SETPCAP"});
  if (isolate_network) argv.emplace_back("--unshare-net");
  const auto add = [&](std::initializer_list<std::string> words) {
    argv.insert(argv.end(), words);
  };
  std::vector<std::string> covers;
  for (const auto& [path, reach] : layout.areas) {
    if (path == "/dev") {
      add({"--dev", path});
    } else if (reach == Reach::own) {
      add({"--perms", "01777", "--tmpfs", path});
    } else if (reach == Reach::write) {
      if (!layout.is_pin(path)) bind_writable(layout, path, argv);
    } else if (path == layout.layered_home) {
      add({"--bind", home, path});
    } else if (reach == Reach::read) {
      add({"--ro-bind", path, path});
    } else if (!os::is_folder(path)) {
      add({"--ro-bind", "/dev/null", path});  // On a mount without devices it cannot be opened.
    } else {
      // The folder is unreadable rather than empty, so that git does not report its files as
      // deleted.
      add({"--perms",
           path == "/run"           ? "0555"
           : layout.has_below(path) ? "0111"
                                    : "0",
           "--tmpfs", path});
      covers.push_back(path);
    }
    if (path == "/") add({"--proc", "/proc"});
  }
  // The links that NixOS's PATH goes through.
  for (const char* path : {"/run/current-system", "/run/opengl-driver"})
    if (const auto target = os::link_target(path)) add({"--symlink", *target, path});
  if (landlock_version() < landlock_unix_sockets)
    for (const std::string& path :
         sockets_in_view(layout, os::read_file("/proc/net/unix").value_or("")))
      add({"--ro-bind", "/dev/null", path});
  for (const std::string& path : covers) add({"--remount-ro", path});
  add({"--chdir", "/", "--"});
  return argv;
}

std::string container_remedy(std::string_view complaint) {
  const bool contained = os::exists("/.dockerenv") || os::exists("/run/.containerenv");
  if (!complaint.contains("Can't mount proc") && !(contained && complaint.contains("namespace")))
    return {};
  return "A container keeps bubblewrap from making namespaces or mounting /proc. To allow both, "
         "start it with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
         "--security-opt systempaths=unconfined` in Docker, or `--security-opt unmask=ALL` in "
         "podman. That weakens the container.";
}

std::string apparmor_remedy() {
  const char* setting = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
  if (trim(os::read_file_or_pipe(setting, 16).value_or("")) != "1") return {};
  return "AppArmor keeps bubblewrap from making namespaces here. To allow it, run: printf 'abi "
         "<abi/4.0>,\\nprofile bwrap /usr/bin/bwrap flags=(unconfined) {\\n  userns,\\n}\\n' | "
         "sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap";
}

std::vector<std::string> sockets_in_view(const Layout& layout, std::string_view table) {
  static const RE2 named(R"((?:\S+ +){7}(/.*))", RE2::Latin1);
  std::set<std::string> found;
  for (const std::string_view line : split_lines(table)) {
    std::string path;
    std::error_code ignored;
    if (!RE2::FullMatch(line, named, &path) || !std::filesystem::is_socket(path, ignored)) continue;
    path = os::resolve(path, "/").value_or(path);
    if (const Reach reach = layout.at(path); reach == Reach::read || reach == Reach::write)
      found.insert(path);
  }
  return {found.begin(), found.end()};
}

bool mount_later(const os::Fd& mounts, const std::string& path, Reach reach, bool from_host) {
  const pid_t child = fork();
  if (child == 0) _exit(mount_inside(mounts.get(), path.c_str(), reach, from_host) ? 0 : 1);
  return child > 0 && os::wait_for(child) == 0;
}

}  // namespace rein::sandbox
