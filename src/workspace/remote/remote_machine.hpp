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

/// A place with a POSIX shell, reached by putting some words before a command. This is all that the
/// backends differ in. Each borrows its options.
class RemoteMachine {
 public:
  virtual ~RemoteMachine() = default;

  enum class Project {
    mounted,  ///< The host's own folder.
    copied,   ///< A copy, whose changes have to be brought home.
    theirs,   ///< A folder that was there already.
  };

  struct Traits {
    std::string folder;  ///< The project, over there.
    Project project = Project::mounted;
    bool sealed = false;
    std::string gaps;  ///< Completes "It cannot".
  };
  [[nodiscard]] virtual Traits traits() const = 0;

  /// Before each connection. Gives a name that changes when it had to be made anew.
  virtual Result<std::string> start(const std::stop_token& stop) = 0;

  /// Whether it still guards all that it should. With `look_again`, also new matches of the rules.
  virtual bool holds(bool /*look_again*/) { return true; }

  enum class Use {
    lifeline,  ///< The first command of a connection, which lasts as long as that does.
    call,
    terminal,
  };
  [[nodiscard]] virtual Argv reach(const Argv& command, Use use) const = 0;

  /// Set if it is mounts that guard the project.
  [[nodiscard]] virtual const sandbox::MountPoints* mount_points() const { return nullptr; }

  /// Keeps it from being removed at the end, and says where to find it.
  virtual std::string spare() { return {}; }
};

/// A machine that outlives sessions, one for each project: `rein sandbox start` and its kin.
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

  /// After `save`.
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
