#include "base/os/linux/write_watch.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstring>
#include <ranges>

#include "base/limits.hpp"
#include "base/os/files.hpp"

namespace rein::os {
namespace {

/// A user's watches are limited, and their editor needs some too.
constexpr std::size_t most_folders = 1000;

constexpr std::uint32_t ends_of_writes = IN_CLOSE_WRITE | IN_MOVED_TO;

}  // namespace

void WriteWatch::add(const std::string& folder, const std::string& name) {
  if (!events_) events_ = Fd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  // The kernel merges equal events that follow each other, and IN_MODIFY comes between two writes.
  if (folders_.size() < most_folders)
    folders_[inotify_add_watch(events_.get(), folder.c_str(), ends_of_writes | IN_MODIFY)] = name;
}

void WriteWatch::watch(const std::string& path) {
  const std::string_view folder = std::string_view(path).substr(0, path.rfind('/'));
  if (folder == last_folder_) return;
  last_folder_ = folder;
  add(last_folder_, last_folder_);
}

void WriteWatch::follow_folder(const std::string& source, const std::string& target) {
  if (folders_.size() >= most_folders || !is_folder(source) || link_target(source)) return;
  add(source, target);
  for (const std::string& name : names_in(source))
    follow_folder(fmt::format("{}/{}", source, name), fmt::format("{}/{}", target, name));
}

void WriteWatch::announce_rename(const std::string& source, const std::string& target) {
  watch(source);
  follow_folder(source, target);
  last_folder_.clear();
  // A file that is still open is closed under its new name, unless the rename fails.
  const auto open = due_.find(source);
  due_[target] += 1 + (open == due_.end() ? 0 : open->second);
}

std::vector<std::string> WriteWatch::unannounced() {
  std::vector<std::string> paths;
  const auto take = [&](std::string_view bytes) {
    for (inotify_event event{}; bytes.size() >= sizeof event;) {
      std::memcpy(&event, bytes.data(), sizeof event);
      const std::string_view name = bytes.substr(sizeof event, event.len);
      bytes.remove_prefix(sizeof event + name.size());
      const auto folder = folders_.find(event.wd);
      if (folder == folders_.end() || (event.mask & ends_of_writes) == 0) continue;
      std::string path = fmt::format("{}/{}", folder->second, name.substr(0, name.find('\0')));
      const auto file = due_.find(path);
      if (file == due_.end() || file->second == 0)
        paths.push_back(std::move(path));
      else if (--file->second == 0)
        due_.erase(file);
    }
  };
  // This runs for each trapped call. A read that leaves room for an event has emptied the queue.
  std::array<char, 16 * limits::kib> block;  // NOLINT(*-member-init): filled by read
  for (bool more = !folders_.empty(); more;) {
    const std::size_t size = std::max<ssize_t>(read(events_.get(), block.data(), block.size()), 0);
    take({block.data(), size});
    more = size + sizeof(inotify_event) + NAME_MAX + 1 > block.size();
  }
  return paths;
}

void WriteWatch::clear() {
  for (const int watch : std::views::keys(folders_)) inotify_rm_watch(events_.get(), watch);
  folders_.clear();
  last_folder_.clear();
  due_.clear();
}

}  // namespace rein::os
