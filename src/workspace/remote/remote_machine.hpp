#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "workspace/sandbox/mount_points.hpp"
#include "workspace/sandbox/options.hpp"

namespace rein::remote {

using Argv = std::vector<std::string>;

inline Argv operator+(Argv first, const Argv& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

/// A machine with a POSIX shell that is reached by prefixing a command, as with `ssh HOST`. The
/// backends differ only in this interface. Each borrows its options.
class RemoteMachine {
 public:
  virtual ~RemoteMachine() = default;

  enum class Project {
    mounted,  ///< The host's own folder.
    copied,   ///< A copy, whose changes have to be copied back.
    theirs,   ///< A folder that already exists on the machine.
  };

  struct Traits {
    std::string folder;  ///< The project's path on the machine.
    Project project = Project::mounted;
    bool sealed = false;
    std::string gaps;  ///< What the backend cannot enforce, worded to follow "It cannot".
  };
  [[nodiscard]] virtual Traits traits() const = 0;

  /// Called before each connection. Returns a name that changes whenever the machine is recreated.
  virtual Result<std::string> start(const std::stop_token& stop) = 0;

  /// Whether the machine still enforces the layout. With `rescan`, also looks for new rule matches.
  virtual bool is_intact(bool /*rescan*/) { return true; }

  enum class Use {
    control,  ///< The control shell, which lasts as long as the connection.
    call,
    terminal,
  };
  [[nodiscard]] virtual Argv reach(const Argv& command, Use use) const = 0;

  /// Returns null unless mounts protect the project.
  [[nodiscard]] virtual const sandbox::MountPoints* mount_points() const { return nullptr; }

  /// Keeps the machine from being removed at the end, and returns where to find it.
  virtual std::string spare() { return {}; }
};

/// A persistent machine for one project, managed by `rein sandbox start` and related commands.
class KeptMachine {
 public:
  virtual ~KeptMachine() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  virtual Result<bool> is_running(const std::stop_token& stop) = 0;
  virtual Result<> start(const std::stop_token& stop) = 0;
  virtual Result<> shut_down(const std::stop_token& stop) = 0;

  /// Replaces a snapshot of the same name.
  virtual Result<> save(const std::string& snapshot, const std::stop_token& stop) = 0;
  virtual Result<> load(const std::string& snapshot, const std::stop_token& stop) = 0;
  virtual Result<std::vector<std::string>> snapshots(const std::stop_token& stop) = 0;

  /// Exports a snapshot that `save` has made.
  virtual Result<> write_archive(const std::string& snapshot, const std::string& file,
                                 const std::stop_token& stop) = 0;
  virtual Result<> load_archive(const std::string& file, const std::stop_token& stop) = 0;
};

std::unique_ptr<RemoteMachine> make_container(const sandbox::SandboxOptions& options);
std::unique_ptr<RemoteMachine> make_multipass(const sandbox::SandboxOptions& options);
std::unique_ptr<RemoteMachine> make_pod(const sandbox::SandboxOptions& options);
std::unique_ptr<RemoteMachine> make_ssh(const sandbox::SandboxOptions& options);

std::unique_ptr<KeptMachine> make_kept_container(const sandbox::SandboxOptions& options);
std::unique_ptr<KeptMachine> make_kept_multipass(const sandbox::SandboxOptions& options);

}  // namespace rein::remote
