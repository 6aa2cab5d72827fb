#include "os/write_watch.hpp"

#include <sys/inotify.h>

#include <cstring>
#include <ranges>

namespace rein::os {
namespace {

/// A user's watches are limited, and their editor needs some too.
constexpr std::size_t most_folders = 1000;

}  // namespace

void WriteWatch::announce(const std::string& path, const std::string& source) {
  if (!events_) events_ = Fd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  int& due = ++due_[path];
  // A file that is renamed while it is open is closed under its new name.
  if (const auto old = due_.find(source); old != due_.end()) due += old->second;
  const std::string folder = path.substr(0, path.rfind('/'));
  if (folder != last_folder_ && folders_.size() < most_folders)
    folders_[inotify_add_watch(events_.get(), folder.c_str(), IN_CLOSE_WRITE | IN_MOVED_TO)] =
        folder;
  last_folder_ = source.empty() ? folder : "";  // A rename may have moved that folder.
}

std::vector<std::string> WriteWatch::unannounced() {
  std::vector<std::string> paths;
  const auto take = [&](std::string_view bytes) {
    for (inotify_event event{}; bytes.size() >= sizeof event;) {
      std::memcpy(&event, bytes.data(), sizeof event);
      const std::string_view name = bytes.substr(sizeof event, event.len);
      bytes.remove_prefix(sizeof event + name.size());
      const auto folder = folders_.find(event.wd);
      if (folder == folders_.end()) continue;
      const auto file =
          due_.find(fmt::format("{}/{}", folder->second, name.substr(0, name.find('\0'))));
      if (file != due_.end() && file->second-- == 0) paths.push_back(file->first);
    }
  };
  for (pollfd waiting{events_.get(), POLLIN, 0}; events_ && poll(&waiting, 1, 0) > 0;)
    if (!read_some(events_.get(), take)) break;
  return paths;
}

void WriteWatch::clear() {
  for (const int watch : std::views::keys(folders_)) inotify_rm_watch(events_.get(), watch);
  folders_.clear();
  last_folder_.clear();
  due_.clear();
}

}  // namespace rein::os
