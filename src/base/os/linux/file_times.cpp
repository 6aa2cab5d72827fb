#include "base/os/linux/file_times.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/os/fd.hpp"

namespace rein::os {

WallTime file_clock_now() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return wall_time(now);
}

WallTime file_clock_mark() {
  // A file whose time has been read gets a precise one next, and no later file an earlier one.
  const Fd file = memory_file();
  struct stat status{};
  const bool is_stamped = fstat(file.get(), &status) == 0 && futimens(file.get(), nullptr) == 0 &&
                          fstat(file.get(), &status) == 0;
  return is_stamped ? wall_time(status.st_ctim) : file_clock_now();
}

WallTime birth_of(const std::string& path) {
  struct statx status{};
  statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BTIME | STATX_MTIME, &status);
  const statx_timestamp time =
      (status.stx_mask & STATX_BTIME) != 0 ? status.stx_btime : status.stx_mtime;
  return wall_time({time.tv_sec, time.tv_nsec});
}

}  // namespace rein::os
