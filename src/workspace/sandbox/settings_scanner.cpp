#include "workspace/sandbox/settings_scanner.hpp"

#include <sys/stat.h>

#include <filesystem>
#include <utility>

#include "base/text.hpp"
#include "policy/policy.hpp"

namespace rein::sandbox {
namespace {

constexpr std::size_t most_folders = 1000;

/// How far a file's times may lag behind the clock.
constexpr Duration timestamp_lag = std::chrono::seconds(1);

WallTime change_time(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 ? wall_time(status.st_ctim) : WallTime();
}

}  // namespace

const SettingsScanner::Listing& SettingsScanner::listing_of(const std::string& folder,
                                                            WallTime now) {
  const WallTime changed = change_time(folder);
  Listing& listing = listings_[folder];
  if (listing.changed == changed) return listing;
  // A folder that has only just changed may change again without getting a new time.
  listing = {.changed = changed + timestamp_lag < now ? changed : WallTime::max()};
  std::error_code error;
  for (std::filesystem::directory_iterator it(folder, error), end; !error && it != end;
       it.increment(error)) {
    const std::string name = it->path().filename();
    if (std::error_code ignored; name == ".git" || is_among(name, policy::agent_settings))
      listing.settings.push_back(it->path());
    else if (!it->is_symlink(ignored) && it->is_directory(ignored) && !name.starts_with('.'))
      listing.subfolders.push_back(it->path());
  }
  return listing;
}

std::vector<std::string> SettingsScanner::scan(const Layout& layout) {
  const WallTime now = std::chrono::system_clock::now();
  const WallTime last_scan = std::exchange(last_scan_, now);
  const std::set<std::string> known = std::exchange(known_, {});
  if (listings_.size() > 2 * most_folders) listings_.clear();
  std::vector<std::string> appeared;
  std::vector<std::string> folders = layout.projects;
  for (std::size_t at = 0; at < folders.size(); ++at) {
    if (layout.at(folders[at]) != Reach::write || !layout.is_working_folder(folders[at])) continue;
    const Listing& listing = listing_of(folders[at], now);
    for (const std::string& path : listing.settings)
      // An old path may be found for the first time because the limit now falls elsewhere.
      if (known_.insert(path).second && !known.contains(path) &&
          change_time(path) + timestamp_lag > last_scan)
        appeared.push_back(path);
    for (const std::string& subfolder : listing.subfolders)
      if (folders.size() < most_folders) folders.push_back(subfolder);
  }
  return appeared;
}

}  // namespace rein::sandbox
