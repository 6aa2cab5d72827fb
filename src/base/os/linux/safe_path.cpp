#include "base/os/linux/safe_path.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/limits.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"

namespace rein::os {
namespace {

std::unexpected<Error> became_link(std::string_view path) {
  return fail(
      fmt::format("{} now leads through a link, which it did not when it was checked", path),
      "Make the call again.");
}

Fd enter(const Fd& folder, const std::string& name) {
  return Fd(openat(folder.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

bool is_link(const Fd& folder, const std::string& name) {
  struct stat status{};
  return fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
         S_ISLNK(status.st_mode);
}

/// Best effort: only root can give a file away, and not every file system has attributes.
void copy_metadata(const Fd& from, const struct stat& status, const Fd& to) {
  if (fchown(to.get(), status.st_uid, status.st_gid) != 0)
    std::ignore = fchown(to.get(), static_cast<uid_t>(-1), status.st_gid);
  fchmod(to.get(), status.st_mode & ALLPERMS);
  std::string names(64 * limits::kib, '\0');
  names.resize(std::max<ssize_t>(flistxattr(from.get(), names.data(), names.size()), 0));
  std::string value(64 * limits::kib, '\0');
  for (const std::string_view listed : split(names, '\0')) {
    const std::string name(listed);
    const ssize_t size = fgetxattr(from.get(), name.c_str(), value.data(), value.size());
    if (size >= 0)
      fsetxattr(to.get(), name.c_str(), value.data(), static_cast<std::size_t>(size), 0);
  }
}

Result<> write_durably(const Fd& file, std::string_view bytes, const std::string& path) {
  REIN_TRY(write_all(file.get(), bytes, path));
  if (fsync(file.get()) != 0 && errno != EINVAL) return system_error("write", path);
  return {};
}

/// Fails if the name is taken, or there is no /proc.
bool give_name(const Fd& file, const Fd& folder, const std::string& name) {
  const std::string self = fmt::format("/proc/self/fd/{}", file.get());
  return linkat(AT_FDCWD, self.c_str(), folder.get(), name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

}  // namespace

Result<SafePath> SafePath::of(const std::string& path, std::optional<mode_t> folder_mode) {
  // If every folder exists, one system call is enough. The loop below creates folders and explains
  // failures.
  if (const auto slash = path.rfind('/'); slash > 0 && slash < path.size() - 1) {
    const open_how how{.flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    Fd folder(static_cast<int>(
        syscall(SYS_openat2, AT_FDCWD, path.substr(0, slash).c_str(), &how, sizeof how)));
    if (folder) return SafePath(std::move(folder), path.substr(slash + 1), path);
  }
  auto parts = split(path, '/');
  std::erase(parts, "");
  std::string last(parts.empty() ? "." : parts.back());
  if (!parts.empty()) parts.pop_back();
  Fd folder(::open("/", O_PATH | O_CLOEXEC));
  for (const std::string_view part : parts) {
    const std::string name(part);
    Fd next = enter(folder, name);
    if (!next && errno == ENOENT && folder_mode) {
      if (mkdirat(folder.get(), name.c_str(), *folder_mode) != 0 && errno != EEXIST)
        return system_error("create the folder for", path);
      next = enter(folder, name);
    }
    if (!next) {
      const int code = errno;
      return is_link(folder, name) ? became_link(path) : system_error("find", path, code);
    }
    folder = std::move(next);
  }
  return SafePath(std::move(folder), std::move(last), path);
}

Result<struct stat> SafePath::status() const {
  struct stat found{};
  if (fstatat(folder_.get(), name_.c_str(), &found, AT_SYMLINK_NOFOLLOW) != 0)
    return system_error("find", path_);
  return found;
}

Result<Fd> SafePath::open(int flags, mode_t mode) const {
  Fd file(openat(folder_.get(), name_.c_str(),
                 flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC | O_NOCTTY, mode));
  if (file) return file;
  const int code = errno;
  return is_link(folder_, name_) ? became_link(path_) : system_error("open", path_, code);
}

Result<std::vector<std::string>> SafePath::list() const {
  const Fd folder = REIN_TRY(open(O_RDONLY | O_DIRECTORY));
  DIR* listing = fdopendir(fcntl(folder.get(), F_DUPFD_CLOEXEC, 0));
  if (listing == nullptr) return system_error("list", path_);
  std::vector<std::string> names;
  while (const dirent* entry = readdir(listing))
    if (const std::string_view name = entry->d_name; name != "." && name != "..")
      names.emplace_back(name);
  closedir(listing);
  std::ranges::sort(names);
  return names;
}

/// Writes in place, for a file with hard links that a rename would break. Space is reserved first,
/// so a full disk is detected before any byte changes.
Result<> SafePath::overwrite(std::string_view bytes, off_t old_size) const {
  const Fd file = REIN_TRY(open(O_WRONLY));
  const auto size = static_cast<off_t>(bytes.size());
  if (const int code = size > 0 ? posix_fallocate(file.get(), 0, size) : 0; code != 0) {
    std::ignore = ftruncate(file.get(), old_size);
    return system_error("write", path_, code);
  }
  REIN_TRY(write_durably(file, bytes, path_));
  if (ftruncate(file.get(), size) != 0) return system_error("write", path_);
  return {};
}

Result<> SafePath::replace(std::string_view bytes, mode_t mode) const {
  const int folder = folder_.get();
  const auto old = status();
  if (old) {
    if (S_ISLNK(old->st_mode)) return became_link(path_);
    if (!S_ISREG(old->st_mode)) return fail(fmt::format("{} is not a regular file", path_));
    // A rename would get around the file's own permissions.
    if (faccessat(folder, name_.c_str(), W_OK, 0) != 0) return system_error("write", path_);
    if (old->st_nlink > 1 || faccessat(folder, ".", W_OK, 0) != 0)
      return overwrite(bytes, old->st_size);
  }

  const auto create = [&](const char* name, int flags) {
    return Fd(openat(folder, name, O_WRONLY | O_CLOEXEC | flags, old ? 0600 : mode));
  };
  const auto fill = [&](const Fd& file) {
    Result<> filled = write_durably(file, bytes, path_);
    if (filled && old) copy_metadata(open(O_RDONLY).value_or(Fd()), *old, file);
    return filled;
  };
  const std::string draft = fmt::format(".rein-{}.tmp", random_id(8));
  bool drafted = false;
  // Where possible, the file has no name until it is complete, so a kill leaves nothing behind.
  if (const Fd file = create(".", O_TMPFILE)) {
    REIN_TRY(fill(file));
    if (!old && give_name(file, folder_, name_)) {
      std::ignore = open(O_WRONLY);  // Watchers wait for a close under this name.
      return {};
    }
    drafted = give_name(file, folder_, draft);
  }
  Result<> done;
  if (!drafted) {
    const Fd file = create(draft.c_str(), O_CREAT | O_EXCL);
    // Landlock may allow a file and not its folder, which `access` does not tell.
    if (!file)
      return old && errno == EACCES ? overwrite(bytes, old->st_size) : system_error("write", path_);
    done = fill(file);
  }
  if (done && renameat(folder, draft.c_str(), folder, name_.c_str()) != 0) {
    // A file that is a mount point, as single files in containers are, cannot be renamed over.
    done = old && errno == EBUSY ? overwrite(bytes, old->st_size)
                                 : Result<>(system_error("write", path_));
  }
  unlinkat(folder, draft.c_str(), 0);
  return done;
}

Result<> SafePath::make_folder(mode_t mode) const {
  if (mkdirat(folder_.get(), name_.c_str(), mode) == 0) return {};
  return system_error("create the folder", path_);
}

Result<> SafePath::make_link(const std::string& target) const {
  if (symlinkat(target.c_str(), folder_.get(), name_.c_str()) == 0) return {};
  return system_error("create the link", path_);
}

Result<> SafePath::set_aside(std::string_view suffix) const {
  const std::string other = name_ + std::string(suffix);
  if (renameat(folder_.get(), name_.c_str(), folder_.get(), other.c_str()) == 0) return {};
  return system_error("rename", path_);
}

Result<> SafePath::move_to(const SafePath& other) const {
  if (renameat(folder_.get(), name_.c_str(), other.folder_.get(), other.name_.c_str()) == 0)
    return {};
  return system_error("write", other.path_);
}

Result<> SafePath::remove_folder() const {
  if (unlinkat(folder_.get(), name_.c_str(), AT_REMOVEDIR) == 0) return {};
  return system_error("remove", path_);
}

Result<> SafePath::remove() const {
  if (unlinkat(folder_.get(), name_.c_str(), 0) == 0 || errno == ENOENT) return {};
  return system_error("remove", path_);
}

}  // namespace rein::os
