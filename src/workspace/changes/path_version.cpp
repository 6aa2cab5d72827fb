#include "workspace/changes/path_version.hpp"

#include <fcntl.h>

#include <algorithm>

#include "api/workspace.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/safe_path.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "workspace/changes/git_index.hpp"

namespace rein::workspace {
namespace {

using Kind = PathState::Kind;

constexpr std::string_view build_folders = "build _build dist target out obj .cache";

bool lies_in_any(std::string_view path, std::string_view folders) {
  if (path.starts_with(".git/") || path.contains("/.git/")) return false;
  auto parts = split(path, '/');
  parts.pop_back();
  return std::ranges::any_of(
      parts, [&](std::string_view name) { return !name.empty() && is_among(name, folders); });
}

PathVersion version_from(const struct stat& status) {
  return {.mode = status.st_mode,
          .size = static_cast<std::uint64_t>(status.st_size),
          .inode = status.st_ino,
          .modified = wall_time(status.st_mtim).time_since_epoch().count(),
          .changed = wall_time(status.st_ctim).time_since_epoch().count(),
          .owner = status.st_uid,
          .group = status.st_gid,
          .links = status.st_nlink};
}

}  // namespace

Kind PathVersion::kind() const {
  if (mode == 0) return Kind::absent;
  if (S_ISREG(mode)) return Kind::file;
  if (S_ISDIR(mode)) return Kind::folder;
  return S_ISLNK(mode) ? Kind::link : Kind::other;
}

PathVersion stamp_of(const std::string& path) {
  // One system call is enough for a path that is about to be created.
  if (struct stat status{}; lstat(path.c_str(), &status) != 0 && errno == ENOENT) return {};
  const auto place = os::SafePath::of(path);
  const auto status = place ? place->status() : std::unexpected(place.error());
  return status ? version_from(*status) : PathVersion();
}

const char* PathReader::enter(const std::string& path) {
  const std::size_t start = path.rfind('/') + 1;
  if (const std::string_view folder(path.data(), start); folder != path_) {
    path_ = folder;
    const auto place = os::SafePath::of(path_ + ".");
    auto opened = place ? place->open(O_PATH) : std::unexpected(place.error());
    folder_ = opened ? std::move(*opened) : os::Fd();
  }
  return path.c_str() + start;
}

PathVersion PathReader::stamp(const std::string& path) {
  const char* name = enter(path);
  struct stat status{};
  return fstatat(folder_.get(), name, &status, AT_SYMLINK_NOFOLLOW) == 0 ? version_from(status)
                                                                         : PathVersion();
}

Result<std::string> PathReader::content(const std::string& path, const PathVersion& version) {
  if (version.kind() == Kind::link) return content_of(path, version, version.size);
  const char* name = enter(path);
  const os::Fd file(
      openat(folder_.get(), name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC | O_NOCTTY));
  if (!file) return os::system_error("open", path);
  return os::read_range(file, path, 0, version.size);
}

Result<std::string> content_of(const std::string& path, const PathVersion& version,
                               std::size_t size) {
  if (version.kind() == Kind::link) return os::link_target(path).value_or("");
  return os::read_range(REIN_TRY(REIN_TRY(os::SafePath::of(path)).open(O_RDONLY)), path, 0, size);
}

void add_digest(PathVersion& version, const std::string& path, std::string_view bytes) {
  // Editors and shell prompts refresh git's index constantly, which must not count as a change.
  if (is_git_index(path)) {
    version.digest = staged_fingerprint(bytes);
    version.head_log = stamp_of(os::parent_of(path) + "/logs/HEAD").size;
  }
  if (!is_git_index(path) || version.digest.empty()) version.digest = fingerprint(bytes);
}

bool same_stamp(const PathVersion& a, const PathVersion& b) {
  return a.mode == b.mode &&
         (!a.has_content() || (a.inode == b.inode && a.size == b.size && a.modified == b.modified));
}

bool same_content(const PathVersion& a, const PathVersion& b) {
  if (a.mode != b.mode || !a.has_content()) return a.mode == b.mode;
  if (!a.digest.empty() && !b.digest.empty()) return a.digest == b.digest;
  return a.size == b.size && a.modified == b.modified;
}

bool surely_same(const PathVersion& a, const PathVersion& b) {
  return same_content(a, b) && (!a.has_content() || (!a.digest.empty() && !b.digest.empty()) ||
                                (a.inode == b.inode && a.changed == b.changed));
}

bool is_git_index(std::string_view path) {
  return path.ends_with("/.git/index") ||
         (path.ends_with("/index") && !path.contains("/refs/") &&
          (path.contains("/.git/worktrees/") || path.contains("/.git/modules/")));
}

std::string git_folder_of(const std::string& path) {
  const auto at = path.rfind("/.git/");
  return at == std::string::npos ? "" : path.substr(0, at + 5);
}

bool is_tool_cache(std::string_view path) {
  return lies_in_any(path,
                     "node_modules __pycache__ .venv .tox .mypy_cache .pytest_cache .ruff_cache "
                     ".gradle .next .nuxt .svelte-kit .parcel-cache .turbo CMakeFiles");
}

bool is_build_output(std::string_view path) {
  return is_tool_cache(path) || (lies_in_any(path, build_folders) &&
                                 !lies_in_any(path.substr(0, path.find("/build/") + 1), "src lib"));
}

bool is_rebuildable(const std::string& path, const std::string& root) {
  if (!is_within(path, root)) return false;
  if (is_tool_cache(std::string_view(path).substr(root.size()))) return true;
  for (std::string up = os::parent_of(path); up.size() > root.size(); up = os::parent_of(up))
    if (is_among(up.substr(up.rfind('/') + 1), build_folders))
      for (const char* marker : {"/CACHEDIR.TAG", "/CMakeCache.txt", "/build.ninja"})
        if (os::exists(up + marker)) return true;
  return false;
}

}  // namespace rein::workspace
