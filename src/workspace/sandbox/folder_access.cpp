#include "workspace/sandbox/folder_access.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <ranges>

#include "base/os/linux/safe_path.hpp"
#include "base/text.hpp"

namespace rein::sandbox {
namespace {

/// `fchmod` refuses a descriptor that was opened with O_PATH.
bool set_folder_mode(const os::Fd& folder, mode_t mode) {
  return chmod(fmt::format("/proc/self/fd/{}", folder.get()).c_str(), mode) == 0;
}

}  // namespace

bool FolderAccess::add(const std::string& folder, mode_t rights) {
  struct stat status{};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
      status.st_uid != geteuid() || (status.st_mode & rights) == rights)
    return false;
  const auto place = os::SafePath::of(folder);
  if (!place) return false;
  auto opened = place->open(O_PATH | O_DIRECTORY);
  if (!opened || fstat(opened->get(), &status) != 0) return false;
  const mode_t before = status.st_mode & ALLPERMS;
  if (!set_folder_mode(*opened, before | rights)) return false;
  changes_.push_back({std::move(*opened), before, before | rights});
  return true;
}

void FolderAccess::add_way_to(const std::string& path) {
  if (struct stat status{}; lstat(path.c_str(), &status) == 0 || errno != EACCES) return;
  for (auto end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1))
    add(path.substr(0, end), S_IXUSR);
}

void FolderAccess::restore() {
  for (const ModeChange& change : std::views::reverse(changes_))
    if (struct stat status{};
        fstat(change.folder.get(), &status) == 0 && (status.st_mode & ALLPERMS) == change.after)
      set_folder_mode(change.folder, change.before);
  changes_.clear();
}

}  // namespace rein::sandbox
