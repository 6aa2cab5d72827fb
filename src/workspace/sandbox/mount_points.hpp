#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/os/fd.hpp"
#include "workspace/sandbox/layout.hpp"

namespace rein::sandbox {

/// The host's part in holding a layout up with mounts.
///
/// A mount needs something to stand on, so a protected path that is absent gets a placeholder, an
/// empty folder, for as long as some session holds a lock on it. And a mount falls off when the
/// host replaces the file under it, as `git config` does, so a fence remembers what each one stood
/// on.
class MountPoints {
 public:
  /// With `lasting`, the placeholders stay when this process ends.
  static Result<MountPoints> raise(const LayoutRequest& wishes, bool lasting = false);

  /// Removes the placeholders that a lasting fence left.
  static void take_down(const Layout& layout);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] bool is_placeholder(const std::string& path) const {
    return placeholders_.contains(path);
  }

  /// Whether the host has left the guarded paths as they were.
  [[nodiscard]] bool stands() const;

  /// The areas that mounts made for `old` do not cover.
  [[nodiscard]] std::vector<std::string> news_since(const MountPoints& old) const;

  /// Undoes what tripped a wire, without deleting it, and says what that was.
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

/// A command's end, after `report` of reset_tripwires. One whose work was undone has not succeeded.
Result<Exit> with_undoing(Result<Exit> exit, const std::string& report, const OutputSink& sink);

/// A folder to mount on a placeholder. It makes git ignore that, so that `git clean` and
/// `git stash -u` do not try to remove it.
Result<std::string> placeholder_cover(const std::string& cache);

}  // namespace rein::sandbox
