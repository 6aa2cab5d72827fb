#pragma once

#include "policy/extensions/extension_models.hpp"
#include "session/ipc/session_server.hpp"
#include "session/project_context.hpp"
#include "session/session_storage.hpp"

/// The session library. This folder joins the interfaces of `api/` to their implementations, and
/// every front end and embedding program starts a session through `open_session`.
namespace rein::session {

/// Call this first in `main`. rein starts its own program again as the sandbox's helper and as the
/// model server's supervisor, and in those processes the call does not return.
void initialize_process(int argc, char** argv);

/// What consecutive sessions can share: the settings and the running plug-ins.
struct Project {
  ProjectContext context;
  config::ModelSettings configured_model;  ///< Before a stored session's own model was applied.
  std::shared_ptr<Plugin> plugins;         ///< Null until the first session starts.
  extensions::ExtensionModels* extension_models = nullptr;  ///< One of `plugins`, or null.
};

/// A session whose file is open and whose settings are loaded. No thread or process runs yet.
struct PreparedSession {
  SessionOptions options;
  SessionStorage storage;
  std::shared_ptr<Project> project;
  std::vector<event::Notice> notices;  ///< Announced when the first client attaches.
};

/// An open session. It begins to work when its first client attaches, and destroying it ends it.
struct Session {
  std::shared_ptr<Project> project;
  std::unique_ptr<ipc::HostedSession> port;

  ipc::HostedSession* operator->() const { return port.get(); }
  [[nodiscard]] const ProjectContext& context() const { return project->context; }
};

/// Opens a session with the user's settings, sandbox and model. `stop` cancels only the opening.
Result<Session> open_session(SessionOptions options, const std::stop_token& stop = {});

/// The two halves of `open_session`, for a front end that must fork or ask a question between them.
/// With the `project` of an earlier session, the settings and plug-ins are kept.
Result<PreparedSession> prepare_session(SessionOptions options,
                                        std::shared_ptr<Project> project = nullptr);
Result<Session> start_session(PreparedSession prepared, const std::stop_token& stop);

/// Reads the project's settings again, as is needed after its trust has changed.
Result<> reload_settings(PreparedSession& prepared);

}  // namespace rein::session
