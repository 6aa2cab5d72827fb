#pragma once

#include "base/os/helper_process.hpp"
#include "workspace/remote/remote_machine.hpp"

/// Code shared by the backends that create machines.
namespace rein::remote {

constexpr const char* default_image = "debian:stable-slim";
constexpr Duration engine_timeout = std::chrono::minutes(15);  // It may have to pull an image.

/// Runs a container or VM engine's program and returns its stdout. The reaper leaves its children
/// alone.
Result<std::string> engine(Argv argv, const std::stop_token& stop, std::string input = {});

/// Returns the name of the project's persistent machine.
std::string kept_name(const sandbox::SandboxOptions& options);

Argv extra_arguments(const sandbox::SandboxOptions& options);

/// Ensures that a machine is removed. A watchdog process removes it when this object is destroyed
/// or this process dies. If the watchdog dies too, as in a power cut, a lease file in rein's state
/// folder makes the next lease for the same engine remove it.
class MachineLease {
 public:
  /// `removal` is a command that lacks only the machine's name.
  static Result<MachineLease> take(const sandbox::SandboxOptions& options, const Argv& removal,
                                   const std::stop_token& stop);

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Cancels the removal, so that the machine stays.
  void keep_machine();

 private:
  std::string name_;
  std::string file_;
  os::Fd lock_;
  std::unique_ptr<os::HelperProcess> watchdog_;
};

}  // namespace rein::remote
