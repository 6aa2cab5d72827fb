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
  std::function<std::shared_ptr<Buffers>(const std::string& session_id)> buffers;
};

/// One that has yet to get its first client.
struct EditorSession {
  std::shared_ptr<void> borrowed;  ///< What the members below need.
  std::unique_ptr<SessionPort> session;
  std::function<Result<std::vector<Item>>(const std::stop_token&)> models;
  Mode loosest_mode = Mode::yolo;
  std::size_t max_turns = 0;
  bool show_hooks = false;
};

struct AcpOptions {
  std::string name;
  std::string title;
  storage::SessionCatalog catalog;
  std::function<Result<EditorSession>(SessionRequest)> open;
};

/// Serves an editor until `input` ends, `out` fails or `stop` is requested. Then ends all sessions.
void serve(const AcpOptions& options, int input, term::Output& out, const std::stop_token& stop);

}  // namespace rein::acp
