#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/os/fd.hpp"

/// Unix sockets between the processes of one user. None of them blocks. Each is named by an open
/// folder, since an address has room for only a short path.
namespace rein::os {

Result<Fd> listen_in(const Fd& folder, const std::string& name);

/// Fails with the cause `missing` if there is no such file, and `unreachable` if nobody listens.
Result<Fd> connect_in(const Fd& folder, const std::string& name);

/// Closed if nobody was waiting.
Fd accept_from(const Fd& listener);

/// The process at the other end, if it is this user's.
std::optional<pid_t> own_peer(const Fd& socket);

/// Becomes readable when a name appears in `folder`, or leaves it.
Fd watch_folder(const std::string& folder);

}  // namespace rein::os
