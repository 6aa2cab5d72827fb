#pragma once

#include "base/os/helper_process.hpp"
#include "workspace/remote/remote_machine.hpp"

/// What the machines that rein makes have in common.
namespace rein::remote {

constexpr const char* default_image = "debian:stable-slim";
constexpr Duration engine_patience = std::chrono::minutes(15);  // It may have an image to fetch.

/// Runs an engine's program, and gives its stdout. What that starts is the engine's to end.
Result<std::string> engine(Argv argv, const std::stop_token& stop, std::string input = {});

/// The name of the project's kept machine.
std::string kept_name(const sandbox::SandboxOptions& options);

Argv extra_arguments(const sandbox::SandboxOptions& options);

/// The duty to remove one machine. A watchdog sees to it when this object or this process ends. If
/// the watchdog dies too, as in a power cut, a file in rein's state has the next lease of the same
/// engine see to it.
class MachineLease {
 public:
  /// `removal` is a command that lacks only the machine's name.
  static Result<MachineLease> take(const sandbox::SandboxOptions& options, const Argv& removal,
                                   const std::stop_token& stop);

  [[nodiscard]] const std::string& name() const { return name_; }

  /// The machine stays.
  void waive();

 private:
  std::string name_;
  std::string file_;
  os::Fd lock_;
  std::unique_ptr<os::HelperProcess> watchdog_;
};

}  // namespace rein::remote
