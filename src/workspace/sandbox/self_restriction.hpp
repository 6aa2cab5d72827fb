#pragma once

#include <string>
#include <vector>

#include "workspace/sandbox/layout.hpp"

/// Restrictions that a process can put on itself and its children. Each applies to the calling
/// thread, so call them before starting another thread.
namespace rein::sandbox {

/// The version of Landlock's interface; 0 if there is none.
int landlock_version();

/// The Landlock versions that can block signals and abstract sockets, and then all Unix sockets, of
/// processes outside the sandbox.
constexpr int landlock_scopes = 6;
constexpr int landlock_unix_sockets = 9;

/// Confines file access to `layout`, as far as Landlock's additive rights allow. Confines sockets
/// and signals to this process's descendants.
Result<> confine_to(const Layout& layout);

/// Confines only sockets and signals. It does nothing if the kernel cannot.
Result<> confine_sockets();

/// Calls `unshare`. If that needs privileges, it also makes a user namespace with the same ids.
bool unshare_as_self(int flags);

/// Moves into a network that has only a loopback. Returns false if the system forbids that.
bool enter_own_network();

struct Sockets {
  bool internet = true;
  bool unix_domain = true;
};

/// Permanently drops all capabilities, and blocks the system calls that could bypass the sandbox.
Result<> drop_privileges(Sockets allowed);

}  // namespace rein::sandbox
