#pragma once

#include "config/declarations.hpp"
#include "protocol/buffers.hpp"
#include "protocol/client.hpp"
#include "protocol/own_command.hpp"
#include "store/catalog.hpp"
#include "term/console.hpp"

/// The agent's side of the Agent Client Protocol, version 1.
namespace rein::acp {

/// The session that an editor asks for.
struct Wish {
  std::string cwd;
  std::string resume;  ///< Empty for a new one.
  std::vector<std::string> added_folders;
  config::McpServers servers;
  std::function<std::shared_ptr<Buffers>(const std::string& session_id)> buffers;
};

/// One that has yet to get its first client.
struct Opened {
  std::shared_ptr<void> borrowed;  ///< What the members below need.
  std::unique_ptr<SessionPort> session;
  std::vector<OwnCommand> commands;
  std::function<Result<std::vector<Item>>(const std::stop_token&)> models;
  Mode loosest_mode = Mode::yolo;
  std::size_t max_turns = 0;
  bool show_hooks = false;
};

struct Options {
  std::string name;
  std::string title;
  store::Catalog catalog;
  std::function<Result<Opened>(Wish)> open;
};

/// Until `input` ends, `out` fails, or a stop. Then it ends all sessions.
void serve(const Options& options, int input, term::Output& out, const std::stop_token& stop);

}  // namespace rein::acp
