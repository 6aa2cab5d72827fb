#include "base/os/linux/file_times.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace rein::os {

WallTime file_clock_now() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return wall_time(now);
}

WallTime birth_of(const std::string& path) {
  struct statx status{};
  statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BTIME | STATX_MTIME, &status);
  const statx_timestamp time =
      (status.stx_mask & STATX_BTIME) != 0 ? status.stx_btime : status.stx_mtime;
  return wall_time({time.tv_sec, time.tv_nsec});
}

}  // namespace rein::os
