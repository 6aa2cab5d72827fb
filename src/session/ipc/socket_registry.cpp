#include "session/ipc/socket_registry.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/files.hpp"
#include "base/os/local_socket.hpp"

namespace rein::ipc {
namespace {

constexpr std::string_view ending = ".sock";

/// The id may come from a session file or a web page, so check that it is one short file name.
Result<std::string> socket_name(const std::string& id) {
  if (id.empty() || id.size() > 64 ||
      id.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
    return fail("that is no session's id", {}, Cause::missing);
  return id + std::string(ending);
}

/// Locks the folder until `folder` is closed. A live socket also refuses connections between `bind`
/// and `listen`, so those two calls and the removal of a dead socket all happen under the lock.
Result<os::Fd> connect_or_remove(const os::Fd& folder, const std::string& name) {
  flock(folder.get(), LOCK_EX);
  auto link = os::connect_in(folder, name);
  if (link || link.error().cause != Cause::unreachable) return link;
  unlinkat(folder.get(), name.c_str(), 0);
  return fail("the session is not running", {}, Cause::missing);
}

/// Unlocks explicitly: closing would leave the lock held by a child that another thread has forked.
struct Unlock {
  const os::Fd& folder;
  ~Unlock() { flock(folder.get(), LOCK_UN); }
};

}  // namespace

std::string SocketRegistry::path_of(const std::string& id) const {
  return fmt::format("{}/{}{}", folder_, id, ending);
}

Result<os::Fd> SocketRegistry::open() const {
  os::Fd folder = REIN_TRY(os::open_file(folder_, O_RDONLY | O_DIRECTORY));
  struct stat status{};
  if (fstat(folder.get(), &status) != 0 || status.st_uid != geteuid())
    return fail(fmt::format("{} belongs to another user", folder_),
                "Set XDG_RUNTIME_DIR to a folder of your own.");
  if ((status.st_mode & 077) != 0 && fchmod(folder.get(), os::private_folder) != 0)
    return os::system_error("protect", folder_);
  return folder;
}

Result<> SocketRegistry::prepare() const {
  REIN_TRY(os::make_folders(folder_, os::private_folder));
  REIN_TRY(open());
  return {};
}

std::vector<std::string> SocketRegistry::ids() const {
  std::vector<std::string> all;
  for (const std::string& name : os::names_in(folder_))
    if (name.ends_with(ending)) all.push_back(name.substr(0, name.size() - ending.size()));
  return all;
}

Result<os::Fd> SocketRegistry::connect(const std::string& id) const {
  const std::string name = REIN_TRY(socket_name(id));
  const os::Fd folder = REIN_TRY(open());
  const Unlock unlock{folder};
  auto link = os::connect_in(folder, name);
  if (!link && link.error().cause == Cause::unreachable) link = connect_or_remove(folder, name);
  if (link && !os::own_peer(*link)) return fail(fmt::format("another user serves {}", path_of(id)));
  return link;
}

Result<os::Fd> SocketRegistry::listen(const std::string& id) const {
  const std::string name = REIN_TRY(socket_name(id));
  REIN_TRY(prepare());
  const os::Fd folder = REIN_TRY(open());
  const Unlock unlock{folder};
  if (connect_or_remove(folder, name))
    return fail(fmt::format("another rein serves the session {}", id));
  return os::listen_in(folder, name);
}

void SocketRegistry::withdraw(const std::string& id) const { unlink(path_of(id).c_str()); }

}  // namespace rein::ipc
