#pragma once

#include <memory>

#include "workspace/remote/remote_machine.hpp"

namespace rein::remote {

/// Starts the machine of the chosen backend, connects to it, and copies the project there if need
/// be.
Result<std::unique_ptr<Workspace>> open_workspace(sandbox::SandboxOptions options,
                                                  const std::stop_token& stop);

/// Refuses a backend that has nothing to keep. It borrows `options`.
Result<std::unique_ptr<KeptMachine>> kept_machine(const sandbox::SandboxOptions& options);

/// Whether a backend's engine answers. It starts no machine.
Result<> probe(config::Backend backend, const config::SandboxSettings& settings);

}  // namespace rein::remote
