#include "workspace/sandbox/mount_points.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <ranges>

#include "base/os/files.hpp"
#include "base/os/linux/reaper.hpp"
#include "base/os/linux/safe_path.hpp"
#include "base/random_id.hpp"
#include "config/folders.hpp"

namespace rein::sandbox {
namespace {

/// Also one that holds only further placeholders.
bool is_marked(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 &&
         (status.st_mode & ~S_ISGID) == (S_IFDIR | config::placeholder_mode);
}

}  // namespace

Result<MountPoints> MountPoints::raise(const LayoutRequest& wishes, bool lasting) {
  MountPoints mount_points;
  Layout& layout = mount_points.layout_ = REIN_TRY(survey(wishes));
  std::vector<std::string> unmountable;
  for (const std::string& path : std::views::keys(layout.areas)) {
    if (path == "/" || layout.at(os::parent_of(path)) != Reach::write) continue;
    if (!mount_points.hold(path, lasting)) unmountable.push_back(path);
  }
  // In a folder that the user cannot write, until a command changes its mode.
  for (const std::string& path : unmountable) {
    layout.areas.erase(path);
    layout.tripwires[path];
  }
  for (const auto& [path, reach] : layout.areas)
    if (reach != Reach::own) mount_points.identities_[path] = identity_of(path);
  for (const std::string& path : layout.awaited) mount_points.identities_[path] = identity_of(path);
  return mount_points;
}

Result<> MountPoints::hold(const std::string& path, bool lasting) {
  // Another session may be removing it just now.
  for (int attempt = 0; attempt < 100; ++attempt) {
    const os::SafePath place = REIN_TRY(os::SafePath::of(path));
    const bool made = place.make_folder(config::placeholder_mode).has_value();
    if (!made && !is_marked(path)) return place.status() ? Result<>() : fail("cannot make it");
    auto folder = place.open(O_RDONLY | O_DIRECTORY);
    if (!folder) continue;
    if (made) fchmod(folder->get(), config::placeholder_mode);  // Whatever the umask.
    const bool contested = flock(folder->get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    struct stat status{};
    if (contested || fstat(folder->get(), &status) != 0 || status.st_nlink == 0) {
      sleep_for(Duration(1), {});
      continue;
    }
    if (!lasting) REIN_TRY(os::Reaper::instance())->remove_at_end(path);
    if (layout_.areas.at(path) == Reach::read && config::is_placeholder(path))
      placeholders_.insert(path);
    locks_.push_back(std::move(*folder));
    break;
  }
  return {};
}

void MountPoints::take_down(const Layout& layout) {
  for (const std::string& path : std::views::keys(layout.areas) | std::views::reverse)
    if (is_marked(path)) os::remove_if_unused(path.c_str());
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

bool MountPoints::stands() const {
  return std::ranges::all_of(identities_, [&](const auto& entry) {
    return identity_of(entry.first) == entry.second &&
           (!is_placeholder(entry.first) || config::is_placeholder(entry.first));
  });
}

std::vector<std::string> MountPoints::news_since(const MountPoints& old) const {
  std::vector<std::string> news;
  for (const auto& [path, reach] : layout_.areas) {
    const auto before = old.layout_.areas.find(path);
    if (before == old.layout_.areas.end() || before->second != reach ||
        is_placeholder(path) != old.is_placeholder(path) ||
        (reach != Reach::own && identities_.at(path) != old.identities_.at(path)))
      news.push_back(path);
  }
  return news;
}

std::string MountPoints::reset_tripwires() const {
  std::string report;
  for (const auto& [path, target] : layout_.tripwires) {
    const bool present = identity_of(path) != Identity();
    if (target.empty() ? !present : os::link_target(path) == target) continue;
    const std::string suffix = ".refused-" + random_id(4);
    const auto undo = [&, &path = path, &target = target]() -> Result<> {
      const os::SafePath place = REIN_TRY(os::SafePath::of(path));
      if (present) REIN_TRY(place.set_aside(suffix));
      return target.empty() ? Result<>() : place.make_link(target);
    };
    const auto undone = undo();
    report += fmt::format("{}{} is protected, and was changed. ", report.empty() ? "" : " ", path);
    if (!undone)
      report += fmt::format("Look at it before you go on: {}.", undone.error().message);
    else
      report += present ? fmt::format("That is undone; the change is in {}{}.", path, suffix)
                        : "That is undone.";
  }
  return report;
}

Result<Exit> with_undoing(Result<Exit> exit, const std::string& report, const OutputSink& sink) {
  if (report.empty()) return exit;
  sink(fmt::format("\n[sandbox: {}]\n", report));
  if (exit && exit->ok()) exit->code = 1;
  return exit;
}

Result<std::string> placeholder_cover(const std::string& cache) {
  std::string folder = cache + "/sandbox/placeholder";
  if (os::exists(folder + "/.gitignore")) return folder;
  REIN_TRY(os::make_folders(os::parent_of(folder), os::private_folder));
  REIN_TRY(os::make_folders(folder, 0755));
  REIN_TRY(os::replace_file(folder + "/.gitignore",
                            "# A stand-in: rein's sandbox protects this path.\n*\n"));
  return folder;
}

}  // namespace rein::sandbox
