#pragma once

#include "session/shared_services.hpp"
#include "workspace/sandbox/options.hpp"

namespace rein::session {

/// `/trust`: changes the trust in the project, reads its settings again, and builds the parts of
/// the session that depend on them. The model and the mode stay as they are. It is called on the
/// session's thread, between two runs.
struct TrustCommand {
  ProjectOptions options;
  ProjectContext& context;
  std::shared_ptr<SharedServices> services;
  Workspace& workspace;
  sandbox::SandboxOptions sandbox;
  bool can_undo = false;

  Result<agent::Reconfiguration> operator()(bool grant);

  /// The second half alone, for when the trust has changed already.
  Result<agent::Reconfiguration> reload(agent::Reconfiguration next);
};

}  // namespace rein::session
