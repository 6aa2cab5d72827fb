#include "workspace/sandbox/settings_scanner.hpp"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <utility>

#include "base/text.hpp"
#include "policy/policy.hpp"

namespace rein::sandbox {
namespace {

/// How far a file's times may lag behind the clock.
constexpr Duration timestamp_lag = std::chrono::seconds(2);

bool is_settings_name(std::string_view name) {
  static const std::vector<std::string_view> names = split(policy::agent_settings, ' ');
  return name == ".git" || std::ranges::find(names, name) != names.end();
}

bool holds_packages(std::string_view name) {
  return name == "node_modules" || name == "site-packages";
}

bool has_vanished() { return errno == ENOENT || errno == ENOTDIR; }

}  // namespace

bool is_scanned(const Layout& layout, std::string_view folder) {
  return std::ranges::any_of(layout.projects, [&](const std::string& project) {
    return is_within(folder, project) &&
           std::ranges::none_of(split(folder.substr(project.size()), '/'), [](auto name) {
             return holds_packages(name) || is_settings_name(name);
           });
  });
}

bool SettingsScanner::update(Listing& listing, const std::string& folder) {
  struct stat status{};
  const bool exists = lstat(folder.c_str(), &status) == 0;
  const WallTime changed = wall_time(status.st_ctim);
  if (exists && listing.changed == changed && listing.inode == status.st_ino) return true;
  listing = {};
  if (!exists) return has_vanished();
  if (!S_ISDIR(status.st_mode)) return true;
  // A folder that has only just changed may change again without getting a new time.
  const bool is_settled = changed + timestamp_lag < std::chrono::system_clock::now();
  // Names in a folder that cannot be entered lead nowhere, and opening its "." then fails.
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir((folder + "/.").c_str()), closedir);
  if (!entries) return has_vanished();
  while (const dirent* entry = readdir(entries.get())) {
    const std::string_view name = static_cast<const char*>(entry->d_name);
    if (name == "HEAD") listing.settings.push_back(folder + "/.git");
    if (is_settings_name(name))
      listing.settings.push_back(fmt::format("{}/{}", folder, name));
    else if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) && name != "." &&
             name != ".." && !holds_packages(name))
      listing.subfolders.push_back(fmt::format("{}/{}", folder, name));
  }
  listing.inode = status.st_ino;
  if (is_settled) listing.changed = changed;
  return true;
}

SettingsScanner::ScanResult SettingsScanner::walk(std::vector<std::string> folders,
                                                  const std::stop_token& stop) {
  auto earlier = std::exchange(listings_, {});
  ScanResult found;
  while (!folders.empty() && !stop.stop_requested()) {
    const auto [entry, is_first_visit] = listings_.try_emplace(std::move(folders.back()));
    folders.pop_back();
    if (!is_first_visit) continue;
    auto& [folder, listing] = *entry;
    if (const auto old = earlier.find(folder); old != earlier.end())
      listing = std::move(old->second);
    if (!update(listing, folder)) found.unreadable.push_back(folder);
    found.settings.insert(found.settings.end(), listing.settings.begin(), listing.settings.end());
    folders.insert(folders.end(), listing.subfolders.begin(), listing.subfolders.end());
  }
  return found;
}

void SettingsScanner::prepare(std::vector<std::string> projects) {
  if (preparation_.joinable() || !listings_.empty()) return;
  preparation_ = std::jthread([this, projects = std::move(projects)](const std::stop_token& stop) {
    walk(projects, stop);
  });
}

SettingsScanner::ScanResult SettingsScanner::scan(const std::vector<std::string>& projects) {
  if (preparation_.joinable()) preparation_.join();
  return walk(projects, {});
}

}  // namespace rein::sandbox
