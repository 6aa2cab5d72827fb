#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/os/fd.hpp"
#include "workspace/sandbox/layout.hpp"

namespace rein::sandbox {

/// Prepares the host for a layout that is enforced with mounts.
///
/// A mount needs an existing path, so an absent protected path gets a placeholder: an empty folder
/// that stays while any session holds a lock on it. A mount is also lost when the host replaces the
/// file under it, as `git config` does, so this class remembers the identity of each mounted file.
class MountPoints {
 public:
  /// Builds the layout and creates its placeholders. With `lasting`, they stay after this process
  /// exits.
  static Result<MountPoints> prepare(const LayoutRequest& request, bool lasting = false);

  /// Removes the placeholders that were created with `lasting`.
  static void remove_placeholders(const Layout& layout);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] bool is_placeholder(const std::string& path) const {
    return placeholders_.contains(path);
  }

  /// Whether the guarded paths on the host are unchanged.
  [[nodiscard]] bool is_intact() const;

  /// Returns the areas that the mounts made for `old` do not cover.
  [[nodiscard]] std::vector<std::string> new_areas_since(const MountPoints& old) const;

  /// Moves aside whatever violates a tripwire, and returns a report of what was moved.
  [[nodiscard]] std::string reset_tripwires() const;

 private:
  /// Tells one file from another, although file systems reuse inode numbers at once.
  struct Identity {
    std::uint64_t inode = 0;
    std::int64_t born = 0;
    bool operator==(const Identity&) const = default;
  };
  static Identity identity_of(const std::string& path);

  Result<> hold(const std::string& path, bool lasting);

  Layout layout_;
  std::vector<os::Fd> locks_;
  std::set<std::string> placeholders_;
  std::map<std::string, Identity> identities_;
};

/// Adds the `report` of reset_tripwires to a command's output. If anything was undone, the command
/// fails.
Result<Exit> report_tripwires(Result<Exit> exit, const std::string& report, const OutputSink& sink);

/// Returns a folder to mount on a placeholder. It makes git ignore the placeholder, so that `git
/// clean` and `git stash -u` do not try to remove it.
Result<std::string> placeholder_cover(const std::string& cache);

}  // namespace rein::sandbox
