#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/os/fd.hpp"

namespace rein::os {

/// Detects writes in some folders that were not announced. inotify does not say who wrote, so this
/// class counts: each announced write accounts for one observed write. Best effort. Not
/// thread-safe.
class WriteWatch {
 public:
  /// Watches the folder that holds `path`.
  void watch(const std::string& path);

  /// Call before `path` is opened for writing.
  void announce_write(const std::string& path) { ++due_[path]; }

  /// Call before a rename, and after `unannounced`.
  void announce_rename(const std::string& source, const std::string& target);

  /// The files that have been written more often than was announced, since the last call.
  std::vector<std::string> unannounced();

  /// Stops watching.
  void clear();

 private:
  void add(const std::string& folder, const std::string& name);
  void follow_folder(const std::string& source, const std::string& target);

  Fd events_;
  std::map<int, std::string> folders_;  ///< Keyed by watch descriptor.
  std::string last_folder_;
  std::map<std::string, int> due_;  ///< How many announced writes have not been seen yet.
};

}  // namespace rein::os
