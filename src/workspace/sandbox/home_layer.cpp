#include "workspace/sandbox/home_layer.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "base/os/files.hpp"
#include "base/time.hpp"
#include "workspace/sandbox/self_restriction.hpp"

namespace rein::sandbox {
namespace {

/// Removes the layer's copies of files that the user has changed since. It enters only the folders
/// that the host has too, so the packages that only this project has fetched cost nothing.
void drop_outdated(const std::string& home, const std::string& upper) {
  for (const std::string& name : os::names_in(upper)) {
    const std::string original_path = fmt::format("{}/{}", home, name);
    const std::string copy_path = fmt::format("{}/{}", upper, name);
    struct stat original{};
    struct stat copy{};
    if (lstat(original_path.c_str(), &original) != 0 || lstat(copy_path.c_str(), &copy) != 0)
      continue;
    if (S_ISDIR(copy.st_mode))
      drop_outdated(original_path, copy_path);
    else if (wall_time(original.st_ctim) > wall_time(copy.st_ctim))
      unlink(copy_path.c_str());
  }
}

Result<> mount_layer(const std::string& home, const std::string& folder) {
  if (!unshare_as_self(CLONE_NEWNS) ||
      mount(nullptr, "/", nullptr, MS_SLAVE | MS_REC, nullptr) != 0)
    return os::system_error("make", "a mount namespace");
  const os::Fd lower = REIN_TRY(os::open_file(home, O_PATH | O_DIRECTORY));
  // The options hold no path, which could contain a comma. `volatile` saves flushing the whole
  // disk at the end.
  const std::string options = fmt::format(
      "lowerdir=/proc/self/fd/{},upperdir=upper,workdir=work,userxattr,volatile", lower.get());
  HomeLayer{folder}.clean();
  drop_outdated(home, folder + "/upper");
  if (chdir(folder.c_str()) != 0 ||
      mount("overlay", "merged", "overlay", MS_NOSUID | MS_NODEV, options.c_str()) != 0)
    return os::system_error("mount", "the private layer");
  return {};
}

}  // namespace

Result<HomeLayer> HomeLayer::take(const std::string& parent) {
  for (int number = 0; number < 64; ++number) {
    HomeLayer layer{fmt::format("{}/{}", parent, number)};
    for (const char* part : {"/upper", "/work", "/merged"})
      REIN_TRY(os::make_folders(layer.folder + part, os::private_folder));
    layer.lock = REIN_TRY(os::open_file(layer.folder, O_RDONLY | O_DIRECTORY));
    if (os::try_lock(layer.lock)) return layer;
  }
  return fail("every private layer of this project is in use");
}

void HomeLayer::clean() const {
  const std::string work = folder + "/work/work";
  for (const char* part : {"", "/incompat", "/incompat/volatile"})
    chmod((work + part).c_str(), S_IRWXU);
  std::ignore = os::remove_all(work);
}

void run_with_layer(char** arguments) {
  Result<> done = mount_layer(arguments[0], arguments[1]);
  if (done && execvp(arguments[2], arguments + 2) != 0)
    done = os::system_error("run", arguments[2]);
  std::fputs(done.error().message.c_str(), stderr);
  _exit(1);
}

}  // namespace rein::sandbox
