// The part of ProtectedFiles that finds the changes which no trapped call has announced.

#include <algorithm>

#include "base/os/files.hpp"
#include "base/os/linux/file_times.hpp"
#include "base/text.hpp"
#include "workspace/sandbox/protected_files.hpp"

namespace rein::sandbox {
namespace {

/// While only background commands run, searching takes at most one part in this many of the time.
constexpr int time_per_search = 20;

}  // namespace

void ProtectedFiles::prepare_search(std::vector<std::string> projects) {
  const std::scoped_lock lock(mutex_);
  scanner_.prepare(std::move(projects));
}

void ProtectedFiles::expect(Activity activity) {
  if (activity <= expected_) return;
  const std::scoped_lock lock(mutex_);
  if (activity <= expected_) return;
  window_.open(os::file_clock_mark());
  if (activity == Activity::moves) window_.add_present(files_in(scanner_.scan(layout_->projects)));
  expected_ = activity;
}

void ProtectedFiles::expect_moves_in_new_projects(const Layout& old) {
  if (expected_ != Activity::moves || layout_->projects == old.projects) return;
  SettingsFiles found = files_in(scanner_.scan(layout_->projects));
  std::erase_if(found,
                [&](const auto& entry) { return is_scanned(old, os::parent_of(entry.first)); });
  window_.add_present(found);
}

SettingsFiles ProtectedFiles::files_in(const SettingsScanner::Found& found) const {
  std::set<std::string> tops(found.settings.begin(), found.settings.end());
  // The project's repository may lie outside it.
  tops.insert(layout_->repositories.begin(), layout_->repositories.end());
  SettingsFiles files;
  for (const std::string& top : tops)
    if (top.ends_with("/.git") &&
        (layout_->at(top) == Reach::write || layout_->at(os::parent_of(top)) == Reach::write))
      files[top] = unprotected_git_files(os::parent_of(top)).first;
    else if (layout_->unprotected_settings_at(top) == top)
      files[top] = snapshot_of(top);
  return files;
}

Snapshot ProtectedFiles::git_files_at_start(const std::string& tree) const {
  Snapshot now = unprotected_git_files(tree).first;
  if (!is_scanned(*layout_, tree) && !layout_->repositories.contains(tree + "/.git")) return now;
  return window_.at_start(tree + "/.git", std::move(now));
}

bool ProtectedFiles::watch_unannounced_changes() {
  const Clock::time_point began = Clock::now();
  const WallTime start = os::file_clock_mark();
  SettingsScanner::Found scanned = scanner_.scan(layout_->projects);
  const SettingsFiles found = files_in(scanned);
  bool has_news = false;
  for (const auto& [top, now] : found) {
    if (watched_.contains(top)) continue;
    Snapshot before = window_.at_start(top, now);
    if (before == now) continue;
    has_news = true;
    if (top.ends_with("/.git"))
      watch_git_tree(os::parent_of(top), std::move(before));
    else
      watch_while_active(top, std::move(before));
  }
  std::erase_if(scanned.unreadable,
                [&](const std::string& folder) { return layout_->at(folder) != Reach::write; });
  for (const std::string& folder : window_.advance(start, found, scanned.unreadable))
    user_.tell(Level::warn,
               fmt::format("{} has become unreadable, so rein cannot look for hooks and agents' "
                           "settings in it. Look at it before you work there.",
                           excerpt(shown(folder), 200)));
  next_idle_search_ = began + ((Clock::now() - began) * time_per_search);
  return has_news;
}

}  // namespace rein::sandbox
