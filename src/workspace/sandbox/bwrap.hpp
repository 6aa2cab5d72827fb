#pragma once

#include <string>
#include <vector>

#include "base/os/fd.hpp"
#include "workspace/sandbox/layout.hpp"

namespace rein::sandbox {

/// Returns bubblewrap's command line, ending with `--`. `home` is bound at the layout's layered
/// home.
std::vector<std::string> bwrap_command(const Layout& layout, const std::string& home,
                                       bool isolate_network);

/// Says how to let bubblewrap work if its complaint shows that a container around rein prevents
/// that.
std::string container_remedy(std::string_view complaint);

/// Says how to let bubblewrap work if AppArmor is known to prevent that, as on Ubuntu 24.04.
std::string apparmor_remedy();

/// Returns the listening Unix sockets that are visible in `layout`, given the text of
/// /proc/net/unix. A read-only mount does not prevent connecting to a socket.
std::vector<std::string> sockets_in_view(const Layout& layout, std::string_view table);

/// Protects or pins a path, or hides a file, inside a running sandbox, whose mount namespace is
/// `mounts`. Returns false if the kernel is too old for that, or refuses.
/// With `from_host`, it mounts the host's folder there instead of what the sandbox already has.
bool mount_later(const os::Fd& mounts, const std::string& path, Reach reach,
                 bool from_host = false);

}  // namespace rein::sandbox
