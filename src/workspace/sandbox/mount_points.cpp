#include "workspace/sandbox/mount_points.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/os/files.hpp"

namespace rein::sandbox {

Result<MountPoints> MountPoints::prepare(const LayoutRequest& request) {
  MountPoints made;
  made.layout_ = std::make_shared<const Layout>(REIN_TRY(survey(request)));
  const Layout& layout = made.layout();
  for (const auto& [path, reach] : layout.areas)
    if (reach != Reach::own) made.identities_[path] = identity_of(path);
  for (const std::string& path : layout.awaited) made.identities_[path] = identity_of(path);
  for (const std::string& path : layout.tripwires) made.identities_[path] = identity_of(path);
  return made;
}

MountPoints::Identity MountPoints::identity_of(const std::string& path) {
  struct statx status{};
  if (statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW,
            STATX_TYPE | STATX_INO | STATX_BTIME | STATX_CTIME, &status) != 0)
    return {};
  const bool knows_birth = (status.stx_mask & STATX_BTIME) != 0;
  if (!knows_birth && S_ISDIR(status.stx_mode)) return {status.stx_ino};
  const statx_timestamp& time = knows_birth ? status.stx_btime : status.stx_ctime;
  return {status.stx_ino, (time.tv_sec * 1'000'000'000) + time.tv_nsec};
}

bool MountPoints::is_intact() const {
  return std::ranges::all_of(
      identities_, [&](const auto& entry) { return identity_of(entry.first) == entry.second; });
}

std::vector<std::string> MountPoints::new_areas_since(const MountPoints& old) const {
  std::vector<std::string> news;
  for (const auto& [path, reach] : layout_->areas) {
    const auto before = old.layout_->areas.find(path);
    if (before == old.layout_->areas.end() || before->second != reach ||
        (reach == Reach::read &&
         old.layout_->at(os::parent_of(path)) != layout_->at(os::parent_of(path))) ||
        (reach != Reach::own && identities_.at(path) != old.identities_.at(path)))
      news.push_back(path);
  }
  return news;
}

}  // namespace rein::sandbox
