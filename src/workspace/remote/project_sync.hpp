#pragma once

#include <string>
#include <vector>

#include "workspace/remote/file_tree.hpp"
#include "workspace/remote/remote_connection.hpp"

namespace rein::remote {

/// Copies the project to a machine that cannot mount it, and brings the changes home. Ignored and
/// hidden files do not go; nothing protected comes back; and what the user changed meanwhile stays.
class ProjectSync {
 public:
  /// It borrows `options`.
  explicit ProjectSync(const sandbox::SandboxOptions& options) : options_(options) {}

  /// Makes the far side's copy like the project.
  Result<> push(RemoteConnection& far, const std::stop_token& stop);

  /// Call when the far side is another machine, which has nothing yet.
  void forget() { agreed_.clear(); }

  struct Report {
    std::vector<std::string> remarks;  ///< For the user.
    std::string tampered;  ///< A protected file that the far side has changed, and so worked with
                           ///< another of.
  };
  Result<Report> pull(RemoteConnection& far);

  /// Of a path relative to the project.
  [[nodiscard]] Reach reach(const std::string& name) const;

 private:
  /// One pull: the far side's files, unpacked in `folder`.
  struct Delivery : Report {
    std::string folder;
    Versions changes;  ///< An empty version is a deletion.
  };

  [[nodiscard]] std::string home(const std::string& name) const {
    return options_.wishes.root + "/" + name;
  }
  [[nodiscard]] std::string agreed(const std::string& name) const;
  [[nodiscard]] bool is_writable(const std::string& name) const;
  [[nodiscard]] std::string staged() const;
  void find_changes(RemoteConnection& far, Delivery& delivery) const;
  void fetch_renamed(RemoteConnection& far, const std::vector<std::string>& gone,
                     Delivery& delivery) const;
  Result<> recorded(const std::string& name, const std::function<Result<>()>& change) const;
  Result<> apply(const std::string& name, const Delivery& delivery) const;
  Result<> bring_file(const std::string& name, Delivery& delivery) const;
  Result<> bring_history(Delivery& delivery);
  [[nodiscard]] bool is_unmoved(const std::string& git,
                                const std::vector<std::string>& names) const;
  Result<> bring_refs(const std::string& git, const std::vector<std::string>& names,
                      Delivery& delivery);

  const sandbox::SandboxOptions& options_;
  sandbox::Layout layout_;
  Versions agreed_;     ///< Each file as the far side had it at the last exchange.
  std::string staged_;  ///< What git's index at home held then.
};

}  // namespace rein::remote
