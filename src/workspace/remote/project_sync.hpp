#pragma once

#include <string>
#include <vector>

#include "workspace/remote/local_file_versions.hpp"
#include "workspace/remote/remote_connection.hpp"

namespace rein::remote {

/// Copies the project to a machine that cannot mount it, and copies the changes back. Ignored and
/// hidden files are not sent, protected files are not copied back, and the user's concurrent
/// changes are kept.
class ProjectSync {
 public:
  /// Borrows `options`.
  explicit ProjectSync(const sandbox::SandboxOptions& options) : options_(options) {}

  /// Makes the remote copy match the project.
  Result<> push(RemoteConnection& connection, const std::stop_token& stop);

  /// Call this when the remote machine has been replaced by an empty one.
  void forget() { agreed_.clear(); }

  struct SyncReport {
    std::vector<std::string> remarks;  ///< Messages for the user.
    std::string tampered;              ///< A protected file that was changed on the remote machine.
  };
  Result<SyncReport> pull(RemoteConnection& connection);

  /// `name` is relative to the project.
  [[nodiscard]] Reach reach(const std::string& name) const;

 private:
  /// The state of one pull, with the remote files unpacked in `folder`.
  struct Delivery : SyncReport {
    std::string folder;
    Versions changes;  ///< An empty version is a deletion.
  };

  [[nodiscard]] std::string home(const std::string& name) const {
    return options_.paths.root + "/" + name;
  }
  [[nodiscard]] std::string agreed(const std::string& name) const;
  [[nodiscard]] bool is_writable(const std::string& name) const;
  [[nodiscard]] std::string staged() const;
  void find_changes(RemoteConnection& connection, Delivery& delivery) const;
  void fetch_renamed(RemoteConnection& connection, const std::vector<std::string>& gone,
                     Delivery& delivery) const;
  Result<> recorded(const std::string& name, const std::function<Result<>()>& change) const;
  Result<> apply(const std::string& name, const Delivery& delivery) const;
  Result<> pull_file(const std::string& name, Delivery& delivery) const;
  Result<> pull_objects(Delivery& delivery);
  [[nodiscard]] bool is_unmoved(const std::string& git,
                                const std::vector<std::string>& names) const;
  Result<> pull_refs(const std::string& git, const std::vector<std::string>& names,
                     Delivery& delivery);

  const sandbox::SandboxOptions& options_;
  sandbox::Layout layout_;
  Versions agreed_;     ///< The remote version of each file at the last sync.
  std::string staged_;  ///< What the local git index held at the last sync.
};

}  // namespace rein::remote
