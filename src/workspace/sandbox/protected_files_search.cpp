// The part of ProtectedFiles that finds the changes which no trapped call has announced.

#include <algorithm>

#include "base/os/files.hpp"
#include "base/os/linux/file_times.hpp"
#include "base/text.hpp"
#include "workspace/sandbox/git_paths.hpp"
#include "workspace/sandbox/protected_files.hpp"

namespace rein::sandbox {
namespace {

/// While only background commands run, searching takes at most one part in this many of the time.
constexpr int time_per_search = 20;
constexpr int most_scan_rounds = 64;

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
  if (activity == Activity::moves) {
    FolderAccess access;
    window_.add_present(files_in(scan(access)));
    update_record();
  }
  expected_ = activity;
}

void ProtectedFiles::expect_moves_in_new_projects(const Layout& old) {
  if (expected_ != Activity::moves || layout_->projects == old.projects) return;
  FolderAccess access;
  SettingsFiles found = files_in(scan(access));
  std::erase_if(found,
                [&](const auto& entry) { return is_scanned(old, os::parent_of(entry.first)); });
  window_.add_present(found);
}

SettingsScanner::ScanResult ProtectedFiles::scan(FolderAccess& access) {
  // Each round reaches one more level. A running command could close the folders again for ever.
  for (int round = 1;; ++round) {
    SettingsScanner::ScanResult found = scanner_.scan(layout_->projects);
    std::erase_if(found.unreadable,
                  [&](const std::string& folder) { return layout_->at(folder) != Reach::write; });
    const auto open = [&](const std::string& folder) { return access.add(folder); };
    if (round == most_scan_rounds || std::ranges::count_if(found.unreadable, open) == 0)
      return found;
  }
}

void ProtectedFiles::add_link_targets(SettingsFiles& files, const std::string& top) const {
  for (const auto& [path, state] : files.at(top)) {
    // A link such as .claude/CLAUDE.md leads to plain instructions.
    if (state.kind != FileState::Kind::link ||
        (os::parent_of(path) == top && path.ends_with(".md")))
      continue;
    const std::string target = os::resolve(path, "/").value_or(top);
    if (layout_->at(target) == Reach::write && !is_within(top, target) &&
        !is_within(host_.root, target) && layout_->unprotected_settings_at(target).empty() &&
        !files.contains(target)) {
      files[target] = snapshot_of(target);
      add_link_targets(files, target);
    }
  }
}

SettingsFiles ProtectedFiles::files_in(const SettingsScanner::ScanResult& found) const {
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
  for (const std::string& top : tops)
    if (!top.ends_with("/.git") && files.contains(top)) add_link_targets(files, top);
  return files;
}

Snapshot ProtectedFiles::git_files_at_start(const std::string& tree) const {
  Snapshot now = unprotected_git_files(tree).first;
  if (!is_scanned(*layout_, tree) && !layout_->repositories.contains(tree + "/.git")) return now;
  return window_.at_start(tree + "/.git", std::move(now));
}

Snapshot ProtectedFiles::shared_git_files_at_start(const std::string& tree) const {
  Snapshot states;
  if (!window_.is_open()) return states;
  for (const std::string& repository : all_git_paths(tree).repositories) {
    // Only in a folder that is searched can an old repository be told from a new one.
    const std::string owner = repository.substr(0, (repository + "/").find("/.git/"));
    if (owner != tree && is_scanned(*layout_, owner)) states.merge(git_files_at_start(owner));
  }
  return states;
}

bool ProtectedFiles::watch_unannounced_changes(FolderAccess& access) {
  const Clock::time_point began = Clock::now();
  const WallTime start = os::file_clock_mark();
  const SettingsScanner::ScanResult scanned = scan(access);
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
  for (const std::string& folder : window_.advance(start, found, scanned.unreadable))
    user_.tell(Level::warn,
               fmt::format("{} has become unreadable, so rein cannot look for hooks and agents' "
                           "settings in it. Look at it before you work there.",
                           excerpt(shown(folder), 200)));
  next_idle_search_ = began + ((Clock::now() - began) * time_per_search);
  return has_news;
}

}  // namespace rein::sandbox
