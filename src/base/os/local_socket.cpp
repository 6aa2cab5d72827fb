#include "base/os/local_socket.hpp"

#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>

#include "base/os/files.hpp"

namespace rein::os {
namespace {

template <class Act>
bool at_address(const Fd& socket, const Fd& folder, const std::string& name, Act act) {
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("/proc/self/fd/{}/{}", folder.get(), name)
      .copy(address.sun_path, sizeof address.sun_path - 1);
  return act(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

Fd new_socket() { return Fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)); }

}  // namespace

Result<Fd> listen_in(const Fd& folder, const std::string& name) {
  Fd listener = new_socket();
  fchmod(listener.get(), private_file);
  if (!at_address(listener, folder, name, bind) || listen(listener.get(), SOMAXCONN) != 0)
    return system_error("listen on", name);
  return listener;
}

Result<Fd> connect_in(const Fd& folder, const std::string& name) {
  Fd link = new_socket();
  if (at_address(link, folder, name, connect)) return link;
  if (errno == ECONNREFUSED) return fail("nobody listens on " + name, {}, Cause::unreachable);
  return system_error("connect to", name);
}

Fd accept_from(const Fd& listener) {
  return Fd(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
}

std::optional<pid_t> own_peer(const Fd& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid())
    return std::nullopt;
  return peer.pid;
}

Fd watch_folder(const std::string& folder) {
  Fd watch(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  if (inotify_add_watch(watch.get(), folder.c_str(), IN_CREATE | IN_DELETE | IN_DELETE_SELF) < 0)
    watch.close();
  return watch;
}

}  // namespace rein::os
