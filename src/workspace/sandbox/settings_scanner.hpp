#pragma once

#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include "base/time.hpp"
#include "workspace/sandbox/layout.hpp"

namespace rein::sandbox {

/// Finds the agents' settings and the repositories in all folders of some projects, but for those
/// of installed packages. It remembers each folder's listing, so a later scan costs one `lstat` for
/// a folder that has not changed. Not thread-safe.
class SettingsScanner {
 public:
  struct ScanResult {
    /// Such as `web/.claude` or `web/.git`. The latter also stands for a bare repository in `web`.
    std::vector<std::string> settings;
    std::vector<std::string> unreadable;
  };

  /// Reads the folders in the background, which makes the first scan quicker.
  void prepare(std::vector<std::string> projects);

  ScanResult scan(const std::vector<std::string>& projects);

 private:
  struct Listing {
    WallTime changed = WallTime::max();
    std::uint64_t inode = 0;
    std::vector<std::string> settings;
    std::vector<std::string> subfolders;
  };

  /// Returns false if the folder exists and cannot be read.
  static bool update(Listing& listing, const std::string& folder);
  ScanResult walk(std::vector<std::string> folders, const std::stop_token& stop);

  std::unordered_map<std::string, Listing> listings_;
  std::jthread preparation_;
};

/// Whether a scan of the layout's projects looks into `folder`.
bool is_scanned(const Layout& layout, std::string_view folder);

}  // namespace rein::sandbox
