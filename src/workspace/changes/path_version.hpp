#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "api/trial.hpp"

namespace rein::workspace {

/// What a path held at one moment, and where a copy of its content is kept.
struct PathVersion {
  mode_t mode = 0;  ///< With the type's bits. It is 0 if nothing was there.
  std::uint64_t size = 0;
  ino_t inode = 0;
  std::int64_t modified = 0;  ///< Nanoseconds since 1970.
  std::int64_t changed = 0;   ///< The inode's time, which no program can set.
  uid_t owner = 0;
  gid_t group = 0;
  nlink_t links = 0;

  /// A hash of the content. Without one, the size and the time stand for the content.
  std::string digest;
  std::uint64_t head_log = 0;  ///< For git's index: the size of HEAD's reflog.

  std::string pack;  ///< The name of the file that holds the copy; empty if there is no copy.
  std::uint64_t offset = 0;

  [[nodiscard]] PathState::Kind kind() const;
  [[nodiscard]] bool exists() const { return mode != 0; }
  [[nodiscard]] bool is_folder() const { return kind() == PathState::Kind::folder; }
  [[nodiscard]] bool has_content() const {
    return kind() == PathState::Kind::file || kind() == PathState::Kind::link;
  }
};

/// The path's metadata. No link is followed, and what cannot be reached counts as absent.
PathVersion stamp_of(const std::string& path);

/// Up to `size` bytes of a file, or a link's target.
Result<std::string> content_of(const std::string& path, const PathVersion& version,
                               std::size_t size);

/// Adds the digest of `bytes`, which are the whole content of `path`.
void add_digest(PathVersion& version, const std::string& path, std::string_view bytes);

/// Whether nothing has touched the path between the two.
bool same_stamp(const PathVersion& a, const PathVersion& b);

/// Whether the kind, the mode and the content are the same. Without digests that goes by size and
/// time, which `cp -p` can make equal.
bool same_content(const PathVersion& a, const PathVersion& b);

/// Whether that is certain, since there are digests or it is one untouched file.
bool surely_same(const PathVersion& a, const PathVersion& b);

/// The `.git` folder that `path` lies in; empty if there is none.
std::string git_folder_of(const std::string& path);

/// Also that of a linked worktree or a submodule.
bool is_git_index(std::string_view path);

/// Whether a path, relative to the project, lies where only tools write, as `node_modules` is.
bool is_tool_cache(std::string_view path);

/// The same, or in a folder with a name such as `build`.
bool is_build_output(std::string_view path);

/// Whether more than a folder's name says that `path`, which is absolute, can be made again.
bool is_rebuildable(const std::string& path, const std::string& root);

}  // namespace rein::workspace
