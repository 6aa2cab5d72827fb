#pragma once

#include <string>
#include <vector>

#include "workspace/sandbox/mount_points.hpp"

namespace rein::sandbox {

/// Returns bubblewrap's command line, ending with `--`. `cover` is the result of placeholder_cover.
std::vector<std::string> bwrap_command(const MountPoints& mount_points, const std::string& cover,
                                       bool isolate_network);

/// Returns the listening Unix sockets that are visible in `layout`, given the text of
/// /proc/net/unix. A read-only mount does not prevent connecting to a socket.
std::vector<std::string> sockets_in_view(const Layout& layout, std::string_view table);

/// Protects or hides one file inside a running sandbox, whose mount namespace is `mounts`.
/// Returns false if the kernel is too old for that, or refuses.
bool mount_later(const os::Fd& mounts, const std::string& path, Reach reach);

}  // namespace rein::sandbox
