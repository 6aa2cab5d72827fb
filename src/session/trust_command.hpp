#pragma once

#include "session/knowledge_sources.hpp"
#include "session/shared_services.hpp"
#include "workspace/sandbox/options.hpp"

namespace rein::session {

/// `/trust`: changes the trust in the project, reads its settings again, and builds the parts of
/// the session that depend on them. The mode stays as it is. It is called on the
/// session's thread, between two runs.
struct TrustCommand {
  ProjectOptions options;
  ProjectContext& context;
  std::shared_ptr<SharedServices> services;
  Workspace& workspace;
  sandbox::SandboxOptions sandbox;
  bool can_undo = false;
  std::shared_ptr<ReloadableLibrary> library;
  config::ModelSettings configured_model = {};  ///< As the settings and the flags last gave it.

  Result<agent::Reconfiguration> operator()(bool grant);

  /// The second half alone, for when the trust has changed already.
  Result<agent::Reconfiguration> reload(agent::Reconfiguration next);
};

}  // namespace rein::session
