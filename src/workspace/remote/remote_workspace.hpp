#pragma once

#include <memory>

#include "workspace/remote/remote_machine.hpp"

/// Workspaces in containers, virtual machines and pods, and over SSH. Each backend is a
/// RemoteMachine, which supplies a command prefix. A RemoteConnection runs remote_agent.sh behind
/// that prefix, and ProjectSync copies the project if it cannot be mounted.
namespace rein::remote {

/// Starts the chosen backend's machine, connects to it, and copies the project there if necessary.
Result<std::unique_ptr<Workspace>> open_workspace(sandbox::SandboxOptions options,
                                                  const std::stop_token& stop);

/// Fails for a backend that has no persistent machines. Borrows `options`.
Result<std::unique_ptr<KeptMachine>> kept_machine(const sandbox::SandboxOptions& options);

/// Whether a backend's engine answers. It starts no machine.
Result<> probe(config::Backend backend, const config::SandboxSettings& settings);

}  // namespace rein::remote
