#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "api/trial.hpp"
#include "base/os/fd.hpp"

namespace rein::workspace {

/// What a path held at one moment, and where a copy of its content is kept.
struct PathVersion {
  mode_t mode = 0;  ///< Includes the file type bits. 0 if the path did not exist.
  std::uint64_t size = 0;
  ino_t inode = 0;
  std::int64_t modified = 0;  ///< Nanoseconds since 1970.
  std::int64_t changed = 0;   ///< The inode's ctime, which no program can set.
  uid_t owner = 0;
  gid_t group = 0;
  nlink_t links = 0;

  /// A hash of the content. If empty, the size and modification time are compared instead.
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

/// Returns the path's metadata without following symlinks. An unreachable path counts as absent.
PathVersion stamp_of(const std::string& path);

/// Up to `size` bytes of a file, or a link's target.
Result<std::string> content_of(const std::string& path, const PathVersion& version,
                               std::size_t size);

/// `stamp_of` and `content_of` for many paths in a row. It keeps the latest path's folder open, so
/// it does not notice if that folder is moved.
class PathReader {
 public:
  PathVersion stamp(const std::string& path);
  Result<std::string> content(const std::string& path, const PathVersion& version);

 private:
  /// Opens the folder of `path`, and returns the name within it.
  const char* enter(const std::string& path);

  std::string path_;
  os::Fd folder_;
};

/// Adds the digest of `bytes`, which are the whole content of `path`.
void add_digest(PathVersion& version, const std::string& path, std::string_view bytes);

/// Whether the metadata shows no change between the two versions.
bool same_stamp(const PathVersion& a, const PathVersion& b);

/// Whether the kind, mode and content are the same. Without digests it compares size and
/// modification time, which `cp -p` can make equal.
bool same_content(const PathVersion& a, const PathVersion& b);

/// Like `same_content`, but true only if digests or an unchanged inode prove it.
bool surely_same(const PathVersion& a, const PathVersion& b);

/// The `.git` folder that `path` lies in; empty if there is none.
std::string git_folder_of(const std::string& path);

/// Whether `path` is a git index, including that of a linked worktree or a submodule.
bool is_git_index(std::string_view path);

/// Whether a project-relative path is in a folder that only tools write to, such as `node_modules`.
bool is_tool_cache(std::string_view path);

/// Whether a project-relative path is in a tool cache, or in a folder with a name such as `build`.
bool is_build_output(std::string_view path);

/// Whether the absolute `path` can surely be regenerated: it is in a tool cache, or in a build
/// folder with a marker file such as CMakeCache.txt.
bool is_rebuildable(const std::string& path, const std::string& root);

}  // namespace rein::workspace
