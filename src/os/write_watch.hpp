#pragma once

#include <map>
#include <string>
#include <vector>

#include "os/fd.hpp"

namespace rein::os {

/// Finds the writes to some files that nobody announced. The kernel does not say who wrote, so this
/// counts: each announced write explains one that is seen. Best effort, and not thread-safe.
class WriteWatch {
 public:
  /// Call before `path` is opened for writing, or a file is renamed to it from `source`.
  void announce(const std::string& path, const std::string& source = {});

  /// The announced files that have been written more often than that.
  std::vector<std::string> unannounced();

  void forget(const std::string& path) { due_.erase(path); }

  /// Stops watching.
  void clear();

 private:
  Fd events_;
  std::map<int, std::string> folders_;  ///< By their watches.
  std::string last_folder_;
  std::map<std::string, int> due_;  ///< How many writes may still be seen.
};

}  // namespace rein::os
