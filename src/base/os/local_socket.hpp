#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/os/fd.hpp"

/// Non-blocking Unix sockets between the processes of one user. A socket is named relative to an
/// open folder, since a socket address has room for only a short path.
namespace rein::os {

Result<Fd> listen_in(const Fd& folder, const std::string& name);

/// Fails with the cause `missing` if there is no such file, and `unreachable` if nobody listens.
Result<Fd> connect_in(const Fd& folder, const std::string& name);

/// Returns a closed descriptor if no connection was waiting.
Fd accept_from(const Fd& listener);

/// Returns the peer's process id if the peer runs as this user.
std::optional<pid_t> own_peer(const Fd& socket);

/// Returns a descriptor that becomes readable when a name is added to or removed from `folder`.
Fd watch_folder(const std::string& folder);

}  // namespace rein::os
