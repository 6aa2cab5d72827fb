#pragma once

#include "api/plugin.hpp"
#include "session/ipc/socket_registry.hpp"

namespace rein::rooms {

struct RoomOptions {
  ipc::SocketRegistry registry;
  std::string relay;  ///< Empty for a relay on this machine; `off` disables rooms.
};

/// Adds `/share` and the owner's other commands to each session, and the guard on its room's
/// tasks. Until `/share` there is no room, and no thread.
std::shared_ptr<Plugin> make_plugin(RoomOptions options);

}  // namespace rein::rooms
