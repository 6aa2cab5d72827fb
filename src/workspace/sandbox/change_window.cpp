#include "workspace/sandbox/change_window.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "base/os/files.hpp"
#include "base/os/linux/file_times.hpp"
#include "workspace/sandbox/git_paths.hpp"

namespace rein::sandbox {
namespace {

/// Names a file's inode and its role, which stay the same when a folder above `top` is renamed.
std::string place_of(const std::string& top, const std::string& path, const struct stat& status) {
  const std::string folder = os::parent_of(top);
  return fmt::format("{} {} {}", status.st_dev, status.st_ino,
                     is_within(path, folder) ? path.substr(folder.size()) : path);
}

bool has_changed_since(const struct stat& status, WallTime start) {
  using namespace std::chrono_literals;
  const WallTime changed = wall_time(status.st_ctim);
  // Some file systems round times down. A time in the future is from before the clock was set back.
  return changed + (status.st_ctim.tv_nsec == 0 ? 2s : 0s) >= start &&
         changed < std::chrono::system_clock::now() + 1min;
}

}  // namespace

void ChangeWindow::open(WallTime start) {
  if (!start_) start_ = start;
}

void ChangeWindow::close() {
  start_.reset();
  places_.reset();
}

WallTime ChangeWindow::start_for(const std::string& path) const {
  WallTime start = start_.value_or(WallTime::max());
  for (const auto& [folder, time] : unsearched_since_)
    if (is_within(path, folder)) start = std::min(start, time);
  return start;
}

/// A new file `HEAD` gives a role to the files around it, however old they are. Until the first
/// rename its birth tells whether it is new.
bool ChangeWindow::is_in_new_bare_repository(const std::string& top,
                                             const std::string& path) const {
  const std::string folder = os::parent_of(top);
  return top.ends_with("/.git") && !is_within(path, top) && may_be_bare_repository(folder) &&
         os::birth_of(folder + "/HEAD") >= start_for(folder);
}

bool ChangeWindow::may_have_changed(const std::string& top, const std::string& path) const {
  struct stat status{};
  return lstat(path.c_str(), &status) != 0 || has_changed_since(status, start_for(path)) ||
         (places_ ? !places_->contains(place_of(top, path, status))
                  : is_in_new_bare_repository(top, path));
}

Snapshot ChangeWindow::at_start(const std::string& top, Snapshot now) const {
  Snapshot earlier;
  for (auto& [path, state] : now)
    if (!may_have_changed(top, path))
      earlier[path] = std::move(state);
    else if (const auto known = accepted_.find(path); known != accepted_.end())
      earlier.insert(*known);
  return earlier;
}

void ChangeWindow::accept(const std::string& path, const FileState& state) {
  if (state.kind == FileState::Kind::absent)
    accepted_.erase(path);
  else
    accepted_[path] = state;
}

void ChangeWindow::add_places(const SettingsFiles& found) {
  const bool is_first = !places_;
  if (is_first) places_.emplace();
  for (const auto& [top, states] : found)
    for (const std::string& path : std::views::keys(states))
      if (struct stat status{};
          lstat(path.c_str(), &status) == 0 && !(is_first && is_in_new_bare_repository(top, path)))
        places_->insert(place_of(top, path, status));
}

void ChangeWindow::add_present(const SettingsFiles& found) {
  add_places(found);
  for (const auto& [top, states] : found)
    for (const auto& [path, state] : at_start(top, states)) accept(path, state);
}

std::vector<std::string> ChangeWindow::advance(WallTime start, const SettingsFiles& found,
                                               const std::vector<std::string>& unreadable) {
  Snapshot accepted;
  for (const auto& [top, states] : found) accepted.merge(at_start(top, states));
  accepted_ = std::move(accepted);
  if (places_) {
    places_->clear();
    add_places(found);
  }
  std::map<std::string, WallTime> unsearched;
  std::vector<std::string> closed;
  for (const std::string& folder : unreadable) {
    const WallTime from = unsearched[folder] = start_for(folder);
    if (struct stat status{}; !unsearched_since_.contains(folder) &&
                              (lstat(folder.c_str(), &status) != 0 ||
                               (status.st_uid == geteuid() && has_changed_since(status, from))))
      closed.push_back(folder);
  }
  unsearched_since_ = std::move(unsearched);
  start_ = start;
  return closed;
}

}  // namespace rein::sandbox
