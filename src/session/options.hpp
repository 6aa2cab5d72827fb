#pragma once

#include "api/plugin.hpp"
#include "config/settings.hpp"

namespace rein::session {

struct ProjectContext;

/// Where to work, and which settings to load there. Each field has a flag of the same meaning.
struct ProjectOptions {
  std::string cwd;  ///< Empty for the current folder.
  std::string agent_file;
  std::string profile;
  config::Settings settings;  ///< These override the settings of every file.
  std::vector<std::string> extensions;
  std::vector<std::string> added_folders;
  bool task = false;
  bool trust = false;
};

/// Which session to open, and what to add to it. The defaults give a new, stored conversation.
struct SessionOptions : ProjectOptions {
  std::string resume;  ///< The id of a stored session, or the start of one.
  bool continue_latest = false;
  bool no_session = false;  ///< Nothing is stored.
  bool plan = false;
  bool download = false;       ///< A local model may be downloaded without a question.
  bool single_prompt = false;  ///< The session serves one prompt, as for `rein -p`.
  bool warm_up = false;        ///< The user has yet to type, so a new session may load its model.
  json::Value answer_schema;

  /// Whether rein itself is resuming the session, which then keeps its model and its cost.
  bool as_before = false;
  /// The flags with which another rein process would resume this session.
  std::vector<std::string> lasting_flags;

  /// More tools for the model. Their calls pass the gate like all others.
  Tools tools;
  /// Supplies the model, in place of the provider that the settings name.
  Connect connect;
  /// Supplies the workspace, in place of the sandbox that the settings name.
  std::function<std::unique_ptr<Workspace>()> workspace;
  /// Makes one more plug-in for a conversation, once the settings are loaded.
  std::function<std::shared_ptr<Plugin>(const ProjectContext&)> plugin;
  /// Gives the file tools an editor's unsaved text.
  std::function<std::shared_ptr<Buffers>(const std::string& session_id)> buffers;
};

}  // namespace rein::session
