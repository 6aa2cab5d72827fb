#pragma once

#include "api/editor_buffers.hpp"
#include "api/session_port.hpp"
#include "base/term/console.hpp"
#include "config/declarations.hpp"
#include "storage/session_catalog.hpp"

/// The agent's side of the Agent Client Protocol, version 1.
namespace rein::acp {

/// The session that an editor asks for.
struct SessionRequest {
  std::string cwd;
  std::string resume;  ///< Empty for a new one.
  std::vector<std::string> added_folders;
  config::McpServers servers;
  bool can_set_up = false;  ///< The editor can run `rein acp --login` in a terminal.
  std::function<std::shared_ptr<Buffers>(const std::string& session_id)> buffers;
};

/// One that has yet to get its first client.
struct EditorSession {
  std::shared_ptr<void> borrowed;  ///< What the members below need.
  std::unique_ptr<SessionPort> session;
  std::function<Result<std::vector<Item>>(const std::stop_token&)> models;
  std::vector<Item> profiles;  ///< The part of `models` that is known without asking a server.
  Mode loosest_mode = Mode::yolo;
  std::size_t max_turns = 0;
  bool show_hooks = false;
};

struct AcpOptions {
  std::string name;
  std::string title;
  storage::SessionCatalog catalog;
  /// With `can_set_up`, fails with the cause `blocked` if the user has yet to set up a model.
  std::function<Result<EditorSession>(SessionRequest)> open;
  std::function<Result<>(const storage::ListedSession&)> remove;
};

/// Serves an editor until `input` ends, `out` fails or `stop` is requested. Then ends all sessions.
void serve(const AcpOptions& options, int input, term::Output& out, const std::stop_token& stop);

}  // namespace rein::acp
