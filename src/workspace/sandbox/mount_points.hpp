#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "workspace/sandbox/layout.hpp"

namespace rein::sandbox {

/// A layout that is enforced with mounts, and the identity of each file that was mounted. A mount
/// is lost when the host replaces the file under it, as `git config` does.
class MountPoints {
 public:
  static Result<MountPoints> prepare(const LayoutRequest& request);

  [[nodiscard]] const Layout& layout() const { return *layout_; }
  [[nodiscard]] std::shared_ptr<const Layout> shared_layout() const { return layout_; }

  /// Whether the host has neither replaced a mounted path nor made one that needs a mount.
  [[nodiscard]] bool is_intact() const;

  /// Returns the areas that the mounts made for `old` do not cover.
  [[nodiscard]] std::vector<std::string> new_areas_since(const MountPoints& old) const;

 private:
  /// Tells one file from another, although file systems reuse inode numbers at once.
  struct Identity {
    std::uint64_t inode = 0;
    std::int64_t born = 0;
    bool operator==(const Identity&) const = default;
  };
  static Identity identity_of(const std::string& path);

  std::shared_ptr<const Layout> layout_;
  std::map<std::string, Identity> identities_;
};

}  // namespace rein::sandbox
