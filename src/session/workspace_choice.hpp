#pragma once

#include <memory>
#include <string>
#include <vector>

#include "session/project_context.hpp"
#include "workspace/sandbox/options.hpp"

namespace rein::session {

/// The folders of --add-dir, resolved.
Result<std::vector<std::string>> added_folders(const ProjectOptions& options);

/// The grants that the user has saved for this project, to which more can be added.
Result<std::shared_ptr<policy::Grants>> load_grants(const ProjectContext& context);

/// Makes the folders of `sandbox.write` that are missing. `session_path` is empty if there is no
/// session file.
Result<sandbox::SandboxOptions> sandbox_options(const ProjectContext& context,
                                                const std::vector<std::string>& added,
                                                const std::string& session_path,
                                                const std::shared_ptr<policy::Grants>& grants);

/// Works out the parts of `options` that come from the settings again.
Result<> apply_settings(sandbox::SandboxOptions& options, const ProjectContext& context,
                        const std::vector<std::string>& added,
                        const std::shared_ptr<policy::Grants>& grants);

Result<std::unique_ptr<Workspace>> open_workspace(sandbox::SandboxOptions options,
                                                  const std::stop_token& stop);

/// Starts a local backend, or queries a remote backend's engine. Returns what it cannot enforce.
Result<std::string> try_backend(config::Backend backend, const ProjectContext& context);

}  // namespace rein::session
