#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "workspace/sandbox/layout.hpp"

namespace rein::sandbox {

/// Finds the agents' settings and the repositories that appear in a project's subfolders, for when
/// no trapped call has announced them. It searches a limited number of folders, the topmost first,
/// and reads only those that have changed. Not thread-safe.
class SettingsScanner {
 public:
  /// Returns the paths that have appeared since the last scan, such as `web/.claude` or `web/.git`.
  /// The first scan returns none.
  std::vector<std::string> scan(const Layout& layout);

  /// Keeps the next scan from returning `path`.
  void accept(const std::string& path) { known_.insert(path); }

  [[nodiscard]] bool has_scanned() const { return last_scan_ != WallTime::max(); }

 private:
  struct Listing {
    WallTime changed;
    std::vector<std::string> settings;
    std::vector<std::string> subfolders;
  };

  const Listing& listing_of(const std::string& folder, WallTime now);

  std::map<std::string, Listing> listings_;
  std::set<std::string> known_;
  WallTime last_scan_ = WallTime::max();
};

}  // namespace rein::sandbox
