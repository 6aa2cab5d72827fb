#pragma once

#include <string>
#include <vector>

#include "workspace/sandbox/layout.hpp"

/// What a process can have Linux enforce on itself and its children. Each of these holds for the
/// calling thread, so call them before there is another.
namespace rein::sandbox {

/// The version of Landlock's interface; 0 if there is none.
int landlock_version();

/// From these versions on, Landlock can keep a process from the signals and abstract sockets, and
/// then from all Unix sockets, of the processes outside.
constexpr int landlock_scopes = 6;
constexpr int landlock_unix_sockets = 9;

/// Confines files to `layout`, as far as rights that only ever add up along a path can, and sockets
/// and signals to this process's own descendants.
Result<> confine_to(const Layout& layout);

/// Only the part about sockets and signals. It does nothing where the kernel cannot.
Result<> confine_sockets();

/// Moves into a network that has only a loopback. Returns false if the system forbids that.
bool enter_own_network();

struct Sockets {
  bool internet = true;
  bool unix_domain = true;
};

/// Drops every capability for good, and the system calls that lead around a boundary.
Result<> drop_privileges(Sockets allowed);

}  // namespace rein::sandbox
